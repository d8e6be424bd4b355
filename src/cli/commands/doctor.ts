import { Command } from "commander";

export function command(): Command {
  return new Command("doctor").description("Not built yet");
}
