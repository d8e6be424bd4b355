import type { Command } from "commander";
import { toolCommand } from "../tool-command.ts";

export function command(): Command {
  return toolCommand("browser");
}
