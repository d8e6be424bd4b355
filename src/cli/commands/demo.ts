import { Command } from "commander";

export function command(): Command {
  return new Command("demo").description("Not built yet");
}
