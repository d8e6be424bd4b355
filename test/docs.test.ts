import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { REFERENCE } from "./support/reference.ts";

const ROOT = join(import.meta.dir, "..");

test("the reference pages are current (npm run docs writes them)", () => {
  for (const { path, text } of REFERENCE) expect(readFileSync(path, "utf8")).toBe(text);
});

test("links between the pages lead somewhere, and the README lists every page", () => {
  const pages = [...new Bun.Glob("docs/*.md").scanSync(ROOT)];
  const linksOf = (page: string) =>
    [...readFileSync(join(ROOT, page), "utf8").matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, path]) =>
      join(dirname(page), path),
    );
  expect(["README.md", ...pages].flatMap(linksOf).filter((path) => !existsSync(join(ROOT, path)))).toEqual(
    [],
  );
  expect(linksOf("README.md")).toEqual(expect.arrayContaining(pages));
});

test("no lockfile names a registry", () => {
  const lockfiles = ["package-lock.json", ...new Bun.Glob("test/*/*/package-lock.json").scanSync(ROOT)];
  expect(lockfiles.length).toBeGreaterThan(1);
  expect(lockfiles.filter((path) => readFileSync(join(ROOT, path), "utf8").includes('"resolved"'))).toEqual(
    [],
  );
});
