import { Command } from "commander";

export function command(): Command {
  return new Command("session").description("Not built yet");
}
