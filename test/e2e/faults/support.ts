import { once } from "node:events";
import { encode } from "fast-png";
import { isRunning } from "../../support/processes.ts";
import { raw } from "../../support/proxied.ts";
import type { Sandbox } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

export const daemonPid = async (box: Sandbox): Promise<number> => (await box.json(["daemon", "status"])).pid;

export async function killDaemon(box: Sandbox) {
  const pid = await daemonPid(box);
  process.kill(pid, "SIGKILL");
  await until(() => !isRunning(pid));
}

/** All that descends from a process now, by pid, with its command line. */
export function descendantsOf(pid: number): Map<number, string> {
  const table = Bun.spawnSync([
    "ps",
    "axww",
    "-o",
    "pid=",
    "-o",
    "ppid=",
    "-o",
    "command=",
  ]).stdout.toString();
  const rows = [...table.matchAll(/^ *(\d+) +(\d+) (.*)/gm)];
  const found = new Map([[pid, ""]]);
  for (const [parent] of found)
    for (const [, own, of, command] of rows) if (Number(of) === parent) found.set(Number(own), command);
  return found;
}

/** Noise, which does not compress: the file has four bytes a pixel, and is another for each seed. */
export function noisePng(side: number, seed: number) {
  const words = Uint32Array.from({ length: side * side }, (_, at) => Bun.hash.xxHash32(`${at}`, seed));
  return Buffer.from(encode({ width: side, height: side, data: new Uint8Array(words.buffer) }));
}

/** A page's end of a proxy's channel, for sending faster than a person can. A lost connection is an error. */
export async function pageChannel(url: string) {
  const port = Number(new URL(url).port);
  const headers = { origin: url };
  const { token } = JSON.parse((await raw(port, "/__devtool_/token", { method: "POST", headers })).text);
  const socket = new WebSocket(`ws://localhost:${port}/__devtool_metrics?token=${token}`, { headers });
  await once(socket, "open");
  const state = { url, title: "", viewport: { width: 1, height: 1 }, focused: true };
  socket.send(JSON.stringify({ type: "hello", key: "k", managed: false, state }));

  type Answer = { value?: string; error?: string };
  const waiting: ((answer: Answer) => void)[] = [];
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "answer") waiting[message.id](message);
  };
  socket.onclose = () => {
    for (const answer of waiting) answer({ error: "closed" });
  };
  const submit = (payload: object) =>
    new Promise<Answer>((resolve) => {
      const id = waiting.push(resolve) - 1;
      socket.send(JSON.stringify({ type: "request", id, name: "inbox.send", payload }));
    });
  return {
    submit,
    say: (message: string, key?: string) => submit({ type: "panel_message", key, data: { message } }),
    [Symbol.dispose]: () => socket.close(),
  };
}

export async function startProxy(box: Sandbox): Promise<string> {
  return (await box.json(["proxy", "start", "app", "localhost:9", "--port", "0"])).local_url;
}

export const textsOf = ({ messages }: { messages: { text: string }[] }) => messages.map(({ text }) => text);
