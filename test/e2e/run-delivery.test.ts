import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Probe } from "../support/probe.ts";
import { AGNT, FIXTURES, Sandbox } from "../support/sandbox.ts";
import { Tmux } from "../support/tmux.ts";
import { eventually, until } from "../support/until.ts";

const CHAT = join(FIXTURES, "terminal/chat.sh");
const PREFIX = "from agnt current page: ";

function heardIn(sandbox: Sandbox) {
  const path = join(sandbox.project, "heard.txt");
  return existsSync(path) ? readFileSync(path, "utf8").trimEnd().split("\n") : [];
}

async function startChat(sandbox: Sandbox, flags: string[] = [], code = "chat") {
  const terminal = new Tmux(sandbox, [AGNT, "run", "--session", code, ...flags, CHAT]);
  await terminal.shows(/^>/m);
  return terminal;
}

const send = (sandbox: Sandbox, text: string, code = "chat") => sandbox.json(["session", "send", code, text]);
const states = async (sandbox: Sandbox) =>
  (await sandbox.json(["inbox", "list"])).messages.map(({ state }: { state: string }) => state);

test.concurrent("an unknown command gets messages in order, but not during a question or a half-typed line", async () => {
  await using sandbox = new Sandbox();
  await using terminal = await startChat(sandbox);
  terminal.type("ask\r");
  await terminal.shows("Delete everything?");
  await send(sandbox, "yes\nreally");
  await send(sandbox, "second \x1b[201~\x03@secret");
  await terminal.shows("2 held: a dialog is open in the terminal");
  expect((await sandbox.json(["inbox", "list"])).messages[0]).toMatchObject({
    state: "held",
    reason: "a dialog is open in the terminal",
  });

  terminal.type("n\r");
  await terminal.shows(/n\n>/);
  terminal.type("half a");
  await terminal.shows("2 held: something is half typed");
  terminal.type(" sentence\r");
  await eventually(async () => expect(await states(sandbox)).toEqual(["delivered", "delivered"]));
  await eventually(() =>
    expect(heardIn(sandbox)).toEqual([
      "answered: n",
      "half a sentence",
      `${PREFIX}yes really`,
      `${PREFIX}second [201~\\@secret`,
    ]),
  );
});

test.concurrent("a screen that is not recognised holds a message until the user sends it from the menu", async () => {
  await using sandbox = new Sandbox();
  await using terminal = await startChat(sandbox);
  terminal.type("odd\r");
  await terminal.shows("a new design");
  await send(sandbox, "hello");
  await terminal.shows("1 held: agnt does not recognise");
  terminal.type("\x1cm");
  await terminal.shows(/› +hello/);
  terminal.type("s");
  await eventually(() => expect(heardIn(sandbox)).toEqual([`${PREFIX}hello`]), 45_000);
});

test.concurrent("--confirm keeps a message from the terminal and the inbox tool until it is sent or dropped", async () => {
  await using sandbox = new Sandbox();
  await using terminal = await startChat(sandbox, ["--confirm"]);
  const [{ overlay_socket: unix }] = (await sandbox.json(["session", "list"])).sessions;
  for (const message of ["unwanted", "wanted"]) {
    const body = JSON.stringify({ type: "panel_message", data: { message } });
    await fetch("http://overlay/event", { unix, method: "POST", body });
  }
  await terminal.shows("2 held: it needs your confirmation");
  expect((await sandbox.json(["inbox", "read"])).count).toBe(0);
  terminal.type("\x1cm");
  await terminal.shows(/› +unwanted/);
  terminal.press("Enter");
  await terminal.shows(`${PREFIX}unwanted`);
  terminal.type("qd");
  await terminal.shows(/› +wanted/);
  terminal.type("s");
  await eventually(async () => expect(await states(sandbox)).toEqual(["dropped", "delivered"]));
  await eventually(() => expect(heardIn(sandbox)).toEqual([`${PREFIX}wanted`]));
});

test.concurrent("nothing is typed into a shell", async () => {
  await using sandbox = new Sandbox();
  await using terminal = new Tmux(sandbox, [AGNT, "run", "bash", "--norc"], { env: { PS1: "> " } });
  await terminal.shows(/^>/m);
  await send(sandbox, "; touch ran", "bash-1");
  await terminal.shows("1 held: this is a shell");
  expect(terminal.text()).not.toContain("touch");
});

test.concurrent("a held message outlives the daemon, and the wrapper reconnects by itself", async () => {
  await using sandbox = new Sandbox();
  await using terminal = await startChat(sandbox);
  terminal.type("half");
  await send(sandbox, "before the crash");
  await terminal.shows("1 held");
  const { pid } = await sandbox.json(["daemon", "status"]);
  process.kill(pid, "SIGKILL");
  await until(async () => ((await sandbox.json(["daemon", "status"])).pid ?? pid) !== pid);
  terminal.type("\r");
  await eventually(() => expect(heardIn(sandbox)).toEqual(["half", `${PREFIX}before the crash`]));

  await sandbox.cli(["daemon", "stop"]);
  await terminal.shows("no daemon");
  terminal.type("still here\r");
  await eventually(() => expect(heardIn(sandbox).at(-1)).toBe("still here"));
  expect((await sandbox.json(["daemon", "status"])).running).toBe(false);
  await eventually(async () => expect(await states(sandbox)).toEqual(["delivered"]));
  await terminal.shows("● agnt");
  expect(heardIn(sandbox)).toHaveLength(3);
});

test.concurrent("sessions have codes of their own, and a wrong one is named", async () => {
  await using sandbox = new Sandbox();
  expect(await sandbox.cli(["session", "send", "chat", "hi"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("No session is running"),
  });
  await using _first = await startChat(sandbox);
  await using second = new Tmux(sandbox, [AGNT, "run", "--session", "chat", CHAT]);
  expect(await second.exitCode()).toBe(1);
  expect(second.lines({ history: true }).join("")).toContain('already named "chat"');
  expect((await sandbox.cli(["session", "list"])).stdout).toMatch(/^chat {2}pid \d+ {2}\/.*project\n$/);
  expect((await sandbox.cli(["session", "send", "chta", "hi"])).stderr).toContain("Running: chat.");
});

test.concurrent("a dialog that opens between the paste and Enter gets no Enter", async () => {
  await using sandbox = new Sandbox();
  const probe = new Probe(sandbox);
  // A profile from the state folder makes the probe an agent.
  await Bun.write(
    join(sandbox.state, "agents.json"),
    '{"version": 1, "agents": {"probe.py": {"prompt": "^say: $"}}}',
  );
  await using terminal = new Tmux(sandbox, [AGNT, "run", "--session", "chat", ...probe.command]);
  await probe.print("\x1b[?2004h\x1b[?1004hsay: ");
  await terminal.shows("say:");
  terminal.type("\x1b[O");
  await send(sandbox, "hello");
  await probe.receives(`\x1b[I\x1b[200~${PREFIX}hello\x1b[201~`);
  await probe.print(`${PREFIX}hello\r\nRun rm -rf?\r\n> 1. Yes\r\n  2. No`);
  await terminal.shows("1 held: a dialog is open");
  expect(probe.received).not.toContain("\r");

  await probe.print(`\x1b[H\x1b[2Jsay: ${PREFIX}hello`);
  await probe.receives("\x1b[I\r");
  expect(await states(sandbox)).not.toEqual(["delivered"]);
  // An Enter that became a new line is pressed again; one that has shown no effect yet is not.
  await probe.print("\r\n     ");
  await eventually(() => expect(probe.received.match(/\r/g)).toHaveLength(2));
  await terminal.shows("1 held: it is typed, and waits for Enter");
  await probe.print("\x1b[H\x1b[2Jsay: ");
  await eventually(async () => expect(await states(sandbox)).toEqual(["delivered"]));
  expect(probe.received.match(/\r|hello/g)).toEqual(["hello", "\r", "\r"]);
});
