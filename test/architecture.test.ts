import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";

const SRC = join(import.meta.dir, "../src");

/** From the top floor to the ground. A folder may import from its own floor and those below. */
const FLOORS = [
  ["main.ts", "cli", "mcp", "terminal", "client"],
  ["daemon", "tools"],
  [
    "project",
    "process",
    "proxy",
    "tunnel",
    "browser",
    "vision",
    "baselines",
    "errors",
    "inbox",
    "agents",
    "setup",
  ],
  ["protocol", "timeline", "platform"],
];

const folderOf = (file: string) => file.split("/")[0] as string;
const floorOf = (file: string) => FLOORS.findIndex((floor) => floor.includes(folderOf(file)));

const files = [...new Bun.Glob("**/*.{ts,tsx}").scanSync(SRC)];
const imports = files.flatMap((from) => {
  const statements = readFileSync(join(SRC, from), "utf8").matchAll(
    /^(?:import|export) (type )?[^;]*?from "(\.[^"]+)"|import\("(\.[^"]+)"\)/gm,
  );
  return [...statements]
    .map(([, typeOnly, fixed, lazy]) => ({
      from,
      to: relative(SRC, resolve(SRC, dirname(from), fixed ?? lazy)),
      typeOnly: !!typeOnly,
    }))
    .filter(({ to }) => !to.startsWith(".."));
});
const inPage = (file: string) => folderOf(file) === "page";

function cycleIn(edges: [string, string][]): string[] {
  const finished = new Set<string>();
  const walk = (node: string, path: string[]): string[] => {
    if (path.includes(node)) return [...path.slice(path.indexOf(node)), node];
    if (finished.has(node)) return [];
    for (const [from, to] of edges) {
      const cycle = from === node ? walk(to, [...path, node]) : [];
      if (cycle.length > 0) return cycle;
    }
    finished.add(node);
    return [];
  };
  return edges.map(([from]) => walk(from, [])).find((cycle) => cycle.length > 0) ?? [];
}

test("every folder has a floor, and imports run downward", () => {
  expect(imports.length).toBeGreaterThan(files.length);
  expect(files.filter((file) => !inPage(file) && floorOf(file) < 0)).toEqual([]);
  expect(imports.filter(({ from, to }) => !inPage(from) && floorOf(to) < floorOf(from))).toEqual([]);
});

test("page code takes only types from protocol/, and nothing else from outside", () => {
  const outward = imports.filter(({ from, to }) => inPage(from) && !inPage(to));
  expect(outward.filter(({ to, typeOnly }) => !typeOnly || folderOf(to) !== "protocol")).toEqual([]);
});

test("no folders import each other in a cycle, nor do files as they run", () => {
  const between = imports.map(({ from, to }): [string, string] => [folderOf(from), folderOf(to)]);
  expect(cycleIn(between.filter(([from, to]) => from !== to))).toEqual([]);
  expect(cycleIn(imports.filter(({ typeOnly }) => !typeOnly).map(({ from, to }) => [from, to]))).toEqual([]);
});
