import { clip } from "../protocol/text.ts";
import { formatDuration } from "../protocol/time.ts";
import type { ManagedProcess } from "./process.ts";

const LAST_LINES = 20;
const MAX_LAST_LINE = 500;

export function runtimeOf({ record }: ManagedProcess): string {
  return formatDuration((record.endedAt ?? Date.now()) - record.startedAt);
}

/** A few words on how it is, or how it ended. */
export function summaryOf(process: ManagedProcess): string {
  const { state, lostPort, urls, record, output } = process;
  const serving = lostPort ? `, but no longer listens on port ${lostPort}` : urls[0] ? ` at ${urls[0]}` : "";
  const how = state === "running" ? `is running${serving}` : (record.reason ?? `is ${state}`);
  const problem = output?.log.problem;
  return `${how.replace(/^(?:is|was) /, "")}${problem ? `; its log file is incomplete (${problem})` : ""}`;
}

/** What it printed last, which mostly says why it failed. */
export function lastLines(process: ManagedProcess): string {
  const { lines } = process.read();
  return lines
    .slice(-LAST_LINES)
    .map((line) => clip(line, MAX_LAST_LINE))
    .join("\n");
}
