import { Command } from "commander";

export function command(): Command {
  return new Command("init").description("Not built yet");
}
