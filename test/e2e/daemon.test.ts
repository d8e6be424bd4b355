import { expect, test } from "bun:test";
import { copyFileSync, existsSync, linkSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { isRunning } from "../support/processes.ts";
import { AGNT, Sandbox } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

const ps = async (...args: (string | number)[]) => (await Bun.$`ps ${args}`.nothrow().text()).trim();

/** A child that notes a SIGTERM in a file, and then exits or goes on. */
async function startWitness(box: Sandbox, onTerm: string) {
  const script = `trap 'touch termed; ${onTerm}' TERM; echo ready; while :; do sleep 0.1; done`;
  const { pid } = await (await box.mcp()).json("run", {
    raw: true,
    command: "sh",
    args: ["-c", script],
    id: "witness",
  });
  await box.json(["proc", "wait", "witness", "--grep", "ready"]);
  return { pid, termed: () => existsSync(join(box.project, "termed")) };
}

test("twenty clients that start at once get one daemon, run from the binary's copy, on a private socket", async () => {
  await using box = new Sandbox();
  const results = await Promise.all(
    Array.from({ length: 20 }, (_, n) => box.json(["proxy", "start", `p${n}`, "localhost:9", "--port", "0"])),
  );
  expect(new Set(results.map(({ url }) => url)).size).toBe(20);
  const { pid, socket_path, proxy_info } = await box.json(["daemon", "info"]);
  expect(proxy_info).toEqual({ active: 20, total_started: 20 });
  expect(await ps("-o", "args=", "-p", pid)).toStartWith(`${AGNT}-daemon `);
  expect([socket_path, dirname(socket_path)].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o600, 0o700,
  ]);
  expect(await box.cli(["daemon", "start"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("already runs"),
  });
});

test("a killed daemon's socket does not stop the next, and a client that dies mid-call takes only its own work along", async () => {
  await using box = new Sandbox();
  const first = await box.json(["daemon", "restart"]);
  process.kill(first.pid, "SIGKILL");
  await until(() => !isRunning(first.pid));
  expect(existsSync(first.socket_path)).toBe(true);
  expect(await box.json(["daemon", "status"])).toMatchObject({ running: false });

  const client = box.spawn([
    "proc",
    "run",
    "--raw",
    "--command",
    "sleep",
    "--args",
    "600",
    "--id",
    "idle",
    "--mode",
    "foreground",
  ]);
  await until(async () => (await box.json(["proc", "list"])).count);
  client.kill("SIGKILL");
  await client.exited;
  await until(async () => (await box.json(["proc", "status", "idle"])).state === "stopped");
});

test("a lone binary starts itself, under any AGNT_HOME and whatever TMPDIR says", async () => {
  await using box = new Sandbox();
  const lone = join(box.home, "agnt");
  try {
    linkSync(AGNT, lone);
  } catch {
    copyFileSync(AGNT, lone);
  }
  box.env.AGNT_HOME = join(box.state, "long é ".repeat(30));
  const { pid, socket_path } = await Bun.$`${lone} daemon restart --json`
    .env({ ...box.env, PATH: "" })
    .json();
  expect(socket_path.length).toBeLessThan(100);
  expect(
    await box.json(["daemon", "status"], { env: { TMPDIR: box.home, XDG_RUNTIME_DIR: box.home } }),
  ).toMatchObject({ pid });
  await box.json(["daemon", "stop"]);
  await Bun.$`rm -r ${dirname(socket_path)}`;
});

test("--socket gives a daemon of its own, and a link to the project is the same project", async () => {
  await using box = new Sandbox();
  const socket = ["--socket", join(box.root, "other.sock")];
  await box.json(["proxy", "start", "app", "localhost:9", "--port", "0"]);
  expect(await box.json(["proxy", "list", ...socket])).toMatchObject({ count: 0 });
  await box.json(["daemon", "stop", ...socket]);
  symlinkSync(box.project, join(box.root, "link"));
  expect(
    await box.json(["proxy", "list"], { env: { AGNT_PROJECT_PATH: join(box.root, "link") } }),
  ).toMatchObject({ count: 1 });
});

test("a normal stop asks processes first, starts nothing meanwhile, and kills what stays", async () => {
  await using box = new Sandbox();
  const witness = await startWitness(box, ":");
  const stopping = box.json(["daemon", "stop"]);
  await until(witness.termed);
  expect(await box.cli(["detect"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("shutting down"),
  });
  expect(await stopping).toMatchObject({ running: false });
  await until(() => !isRunning(witness.pid));
});

test.each(["Ctrl+C", "a short deadline"])("%s kills at once", async (how) => {
  await using box = new Sandbox();
  const daemon = box.spawn(["daemon", "start"]);
  const { socket_path } = await until(async () => {
    const status = await box.json(["daemon", "status"]);
    return status.pid === daemon.pid && status;
  });
  const witness = await startWitness(box, "exit");
  if (how === "Ctrl+C") daemon.kill("SIGINT");
  else await box.json(["daemon", "stop", "--timeout", "2s"]);
  expect(await daemon.exited).toBe(0);
  await until(() => !isRunning(witness.pid));
  expect([witness.termed(), existsSync(socket_path)]).toEqual([false, false]);
});

test("restart brings proxies back, and stop_all ends them for good while the daemon stays", async () => {
  await using box = new Sandbox();
  const agent = await box.mcp();
  const { url } = await agent.json("proxy", {
    action: "start",
    id: "app",
    target_url: "localhost:9",
    port: 0,
  });
  const before = await agent.json("daemon", { action: "info" });
  const { pid } = await agent.json("daemon", { action: "restart" });
  expect(pid).not.toBe(before.pid);
  expect(await agent.json("proxy", { action: "status" })).toMatchObject({ url });
  await startWitness(box, "exit");
  expect(await agent.json("daemon", { action: "stop_all" })).toMatchObject({
    pid,
    client_count: 2,
    process_info: { active: 0 },
  });
  expect(await agent.json("daemon", { action: "restart" })).toMatchObject({ proxy_info: { active: 0 } });
});
