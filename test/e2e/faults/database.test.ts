import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../../support/sandbox.ts";
import { startProxy } from "./support.ts";

/** The file of a daemon that ran a process and a proxy, with its write-ahead log folded in. */
async function usedDatabase(box: Sandbox) {
  await startProxy(box);
  await box.json(["proc", "run", "--id", "once", "--command", "true", "--mode", "foreground"]);
  await box.json(["daemon", "stop"]);
  const path = join(box.state, "state.db");
  alter(path, "PRAGMA wal_checkpoint(TRUNCATE)");
  return path;
}

function alter(path: string, statement: string) {
  using database = new Database(path);
  database.run(statement);
}

const rewrite = (change: (bytes: Buffer) => Buffer | string) => (path: string) =>
  writeFileSync(path, change(readFileSync(path)));
const asideIn = (box: Sandbox) => readdirSync(box.state).find((name) => /damaged-\d+$/.test(name)) as string;

test.each([
  ["that is something else", rewrite(() => "not a database ".repeat(500))],
  ["that was cut short", rewrite((bytes) => bytes.subarray(0, 10_000))],
  [
    "with a garbled row",
    rewrite((bytes) => bytes.fill(0x2a, bytes.indexOf('"spec"'), bytes.indexOf('"spec"') + 3)),
  ],
  ["that has lost a table", (path: string) => alter(path, "DROP TABLE proxies")],
])("a database %s is set aside whole, with a message", async (_, damage) => {
  await using box = new Sandbox();
  const path = await usedDatabase(box);
  damage(path);
  const damaged = readFileSync(path);
  const { stderr, code } = await box.cli(["proxy", "list"]);
  expect([code, stderr]).toEqual([0, expect.stringContaining(asideIn(box))]);
  expect(readFileSync(join(box.state, asideIn(box)))).toEqual(damaged);
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test("damage under a running daemon costs only the inbox, until the restart that it asks for", async () => {
  await using box = new Sandbox();
  await startProxy(box);
  alter(join(box.state, "state.db"), "DROP TABLE messages");
  expect(await box.json(["proxy", "list"])).toMatchObject({ count: 1 });
  expect((await box.cli(["inbox", "read"])).stderr).toContain("agnt daemon restart");
  expect((await box.cli(["daemon", "restart"])).stderr).toContain(asideIn(box));
  expect(await box.json(["inbox", "read"])).toMatchObject({ count: 0 });
});

test("agnt up tells of a damaged database too", async () => {
  await using box = new Sandbox();
  mkdirSync(box.state);
  writeFileSync(join(box.state, "state.db"), "not a database ".repeat(500));
  box.write({ ".agnt.kdl": "proxies { app { port 9; autostart true; } }" });
  await box.cli(["trust", "--yes"]);
  expect(await box.cli(["up"])).toMatchObject({ code: 0, stderr: expect.stringContaining("was damaged") });
});

test("a database from a newer version is refused and left untouched, also one whose daemon was killed", async () => {
  await using box = new Sandbox();
  mkdirSync(box.state);
  const [source, path] = [join(box.root, "newer.db"), join(box.state, "state.db")];
  using newer = new Database(source);
  newer.run("PRAGMA journal_mode = WAL; PRAGMA user_version = 999");
  for (const suffix of ["", "-wal"]) copyFileSync(source + suffix, path + suffix);
  const files = () => [readFileSync(path), readFileSync(`${path}-wal`)];
  const before = files();
  expect(await box.cli(["proxy", "list"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/newer agnt.*Upgrade agnt/),
  });
  expect(files()).toEqual(before);
});
