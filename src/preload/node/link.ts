import { writeSync } from "node:fs";
import { connect, type Socket } from "node:net";
import type { Command, Report, Settings } from "../protocol.ts";
import { type Foreign, safely } from "./hooks.ts";

/** The connection to the daemon. It keeps no process alive, and what cannot be sent is dropped. */

const BATCH_MS = 20;
const MAX_UNSENT_BYTES = 4 * 1024 * 1024;

let socket: Socket | undefined;
let batch = "";
let timer: NodeJS.Timeout | undefined;

export function openLink(
  { socket: path, key }: Settings,
  obey: (command: Command & { id: number }) => void,
  closed: () => void,
): void {
  let unread = "";
  socket = connect(path)
    .unref()
    .setEncoding("utf8")
    // The daemon must know of a server by the time that it answers its first request.
    .on("connect", () => safely(sendBatch))
    .on("error", () => {})
    .on("close", () => {
      socket = undefined;
      safely(closed);
    })
    .on("data", (chunk) => {
      const lines = (unread + chunk).split("\n");
      unread = lines.pop() ?? "";
      for (const line of lines) safely(() => obey(JSON.parse(line)));
    });
  send({ type: "hello", key, runtime: process.versions.bun ? "bun" : "node" });
  process.on("exit", () => safely(sendBeforeExit));
}

export function send(report: Report): void {
  if (!socket || batch.length + socket.writableLength > MAX_UNSENT_BYTES) return;
  batch += `${JSON.stringify(report)}\n`;
  timer ??= setTimeout(sendBatch, BATCH_MS).unref();
}

export function sendNow(report: Report): void {
  send(report);
  sendBatch();
}

function sendBatch(): void {
  clearTimeout(timer);
  timer = undefined;
  if (socket?.connecting) {
    timer = setTimeout(sendBatch, 1).unref();
    return;
  }
  socket?.write(batch);
  batch = "";
}

/** A program that crashes in its first turn never hears that its socket has connected. */
function sendBeforeExit(): void {
  if (socket?.connecting) writeSync((socket as Foreign)._handle.fd, batch);
  else sendBatch();
}
