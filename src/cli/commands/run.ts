import { Command } from "commander";

export function command(): Command {
  return new Command("run").description("Not built yet");
}
