import { Command } from "commander";

export function command(): Command {
  return new Command("setup").description("Not built yet");
}
