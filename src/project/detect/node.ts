import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { readTextFile } from "../../platform/text-file.ts";
import { Failure, messageOf } from "../../protocol/failure.ts";
import { upward } from "../folders.ts";
import { parseJsonTable, type Table, tableOf } from "../json.ts";
import type { Project } from "./project.ts";

const LOCKFILES = {
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "package-lock.json": "npm",
};
const FRAMEWORKS = ["next", "nuxt", "astro", "@sveltejs/kit", "@angular/core", "vite", "webpack", "express"];

export function detectNode(folder: string): Project | undefined {
  const manifest = readManifest(join(folder, "package.json"));
  if (!manifest) return undefined;
  const manager = packageManager(folder);
  const scripts: Project["scripts"] = new Map();
  for (const [name, line] of Object.entries(tableOf(manifest.scripts) ?? {})) {
    if (typeof line !== "string") continue;
    // Only npm needs `--` to pass arguments on; the others would pass that on too.
    const divider = (args: string[]): string[] =>
      manager === "npm" && args[0] && args[0] !== "--" ? ["--"] : [];
    scripts.set(name, (args) => ({ program: manager, args: ["run", name, ...divider(args), ...args] }));
  }
  scripts.set("install", (args) => ({ program: manager, args: ["install", ...args] }));

  const dependencies = { ...tableOf(manifest.dependencies), ...tableOf(manifest.devDependencies) };
  const framework = FRAMEWORKS.find((name) => name in dependencies);
  const { name, version } = manifest;
  return {
    type: "node",
    name: typeof name === "string" && name ? name : basename(folder),
    scripts,
    packageManager: manager,
    metadata: { ...(typeof version === "string" && { version }), ...(framework && { framework }) },
  };
}

function readManifest(path: string): Table | undefined {
  const text = readTextFile(path);
  try {
    return text === undefined ? undefined : parseJsonTable(text);
  } catch (error) {
    throw new Failure(`${path} is not valid JSON (${messageOf(error)}). Fix the file and call again.`);
  }
}

/** A workspace names its manager, and keeps its lockfile, at its root. */
function packageManager(folder: string): string {
  for (const at of upward(folder)) {
    const named = /"packageManager"\s*:\s*"(npm|pnpm|yarn|bun)\b/.exec(
      readTextFile(join(at, "package.json")) ?? "",
    );
    const manager = named?.[1] ?? Object.entries(LOCKFILES).find(([file]) => existsSync(join(at, file)))?.[1];
    if (manager) return manager;
    if (existsSync(join(at, ".git"))) break;
  }
  return "npm";
}
