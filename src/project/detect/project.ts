import type { Command } from "../../process/command.ts";

export interface Project {
  type: "go" | "node" | "python" | "unknown";
  name: string;
  /** Each script's command, given the caller's further arguments. */
  scripts: Map<string, (args: string[]) => Command>;
  packageManager?: string;
  metadata: Record<string, string>;
}

/** Scripts whose arguments simply follow their own words. */
export function plainScripts(table: Record<string, readonly string[]>): Project["scripts"] {
  return new Map(
    Object.entries(table).map(([name, [program = "", ...words]]) => [
      name,
      (args) => ({ program, args: [...words, ...args] }),
    ]),
  );
}
