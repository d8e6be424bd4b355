import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { join } from "node:path";
import fc from "fast-check";
import { isRunning, SERVER_JS } from "../../support/processes.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { eventually, until } from "../../support/until.ts";
import { daemonPid, descendantsOf, killDaemon } from "./support.ts";

const run = (box: Sandbox, id: string, command: string) =>
  box.json(["proc", "run", "--id", id, "--command", command]);

/** The processes whose command line has the sandbox's own name in it. */
function marked(box: Sandbox): number[] {
  const rows = Bun.spawnSync(["ps", "axww", "-o", "pid=", "-o", "command="]).stdout.toString().split("\n");
  return rows
    .filter((row) => row.includes(`${box.root}/mark`))
    .map((row) => Number.parseInt(row, 10))
    .filter(isRunning);
}

const FAMILY = `
const idle = ["-e", "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)", process.argv[2]];
for (const detached of [false, true]) require("child_process").spawn(process.execPath, idle, { detached });
${SERVER_JS}`;

test("after SIGKILL of the daemon nothing is orphaned, and the next one tells what happened", async () => {
  await using box = new Sandbox();
  box.write({ "family.js": FAMILY });
  await run(box, "dev", `exec node family.js ${box.root}/mark`);
  await eventually(() => expect(marked(box)).toHaveLength(3));
  await box.json(["proc", "wait", "dev", "--grep", "ready"]);
  await killDaemon(box);
  await eventually(() => expect(marked(box)).toEqual([]));

  const status = await box.json(["proc", "status", "dev"]);
  expect(status).toMatchObject({
    state: "stopped",
    summary: expect.stringContaining("the daemon died"),
    urls: [],
  });
  expect((await box.json(["proc", "output", "dev"])).output).toContain("ready at http://localhost:");
  expect(await box.json(["proc", "restart", "dev"])).toMatchObject({ state: "running" });
  await box.json(["daemon", "stop", "--timeout", "1s"]);
  await eventually(() => expect(marked(box)).toEqual([]));
});

test("nor is anything orphaned when the daemon is killed at seeded moments of starting processes", async () => {
  await using box = new Sandbox();
  box.write({ mark: "trap '' TERM; while :; do sleep 1; done" });
  const mcp = await box.mcp();
  for (const delay of fc.sample(fc.integer({ min: 0, max: 60 }), { seed: 11, numRuns: 4 })) {
    await mcp.json("proc", { action: "list" });
    const pid = await daemonPid(box);
    const starts = [1, 2, 3, 4, 5, 6].map(() =>
      mcp.call("run", { raw: true, command: "sh", args: ["mark", `${box.root}/mark`] }),
    );
    await until(() => marked(box).length > 0);
    await Bun.sleep(delay);
    process.kill(pid, "SIGKILL");
    await Promise.all(starts);
    // A call that had not reached the old daemon has started a new one.
    await box.json(["daemon", "stop", "--timeout", "1s"]);
    await eventually(() => expect(marked(box)).toEqual([]));
  }
});

test("when the watcher is killed too, the next daemon ends what is left before it starts anything", async () => {
  await using box = new Sandbox();
  box.write({ "family.js": FAMILY });
  await run(box, "dev", `exec node family.js ${box.root}/mark`);
  await eventually(() => expect(marked(box)).toHaveLength(3));
  const [watcher] = [...descendantsOf(await daemonPid(box))].find(([, command]) =>
    command.includes("agnt-reaper"),
  );
  process.kill(watcher, "SIGKILL");
  await killDaemon(box);
  expect(marked(box)).toHaveLength(3);
  await run(box, "other", "true");
  expect(marked(box)).toEqual([]);
});

test("a saved pid that now belongs to someone else is never signalled", async () => {
  await using box = new Sandbox();
  await using stranger = Bun.spawn(["sleep", "60"], { detached: true });
  await run(box, "dev", "echo http://localhost:1; sleep 60");
  await killDaemon(box);
  const database = new Database(join(box.state, "state.db"));
  database.run("UPDATE processes SET record = json_set(record, '$.pid', ?)", [stranger.pid]);
  database.close();

  expect((await box.json(["proc", "status", "dev"])).pid).toBe(stranger.pid);
  for (const command of ["proc stop dev --force", "proc restart dev", "down", "daemon stop"])
    await box.json(command.split(" "));
  expect(isRunning(stranger.pid)).toBe(true);
});

test("in legacy mode, processes end with the server even when it is killed", async () => {
  await using box = new Sandbox();
  const mcp = await box.mcp(["--legacy"]);
  const { pid } = await mcp.json("run", { raw: true, command: "echo http://localhost:1; sleep 60" });
  process.kill(mcp.transport.pid as number, "SIGKILL");
  await eventually(() => expect(isRunning(pid)).toBe(false));
});
