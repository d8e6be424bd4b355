import { Command } from "commander";

export function command(): Command {
  return new Command("up").description("Not built yet");
}
