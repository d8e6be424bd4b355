import { basename } from "node:path";
import { checkFolder } from "../../process/command.ts";
import { detectGo } from "./go.ts";
import { detectNode } from "./node.ts";
import type { Project } from "./project.ts";
import { detectPython } from "./python.ts";

/** The first kind that matches names the project. A script that only a later kind has can still be run. */
export function detectProject(folder: string): Project {
  checkFolder(folder);
  const [first, ...others] = [detectGo, detectNode, detectPython].flatMap((detect) => detect(folder) ?? []);
  if (!first) return { type: "unknown", name: basename(folder), scripts: new Map(), metadata: {} };
  if (others.length > 0) first.metadata.other_types = others.map(({ type }) => type).join(", ");
  for (const [name, script] of others.flatMap(({ scripts }) => [...scripts])) {
    if (!first.scripts.has(name)) first.scripts.set(name, script);
  }
  return first;
}
