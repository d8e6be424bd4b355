import { Command } from "commander";

export function command(): Command {
  return new Command("errors").description("Not built yet");
}
