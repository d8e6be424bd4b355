import { Command } from "commander";

export function command(): Command {
  return new Command("status").description("Not built yet");
}
