import { Command } from "commander";

export function command(): Command {
  return new Command("completion").description("Not built yet");
}
