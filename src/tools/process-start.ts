import type { ManagedProcess } from "../process/process.ts";
import { lastLines, runtimeOf, summaryOf } from "../process/status.ts";
import { waitFor, waitForUrlOrExit } from "../process/wait.ts";
import type { OutputOf } from "../protocol/tool.ts";
import type { runTool } from "../protocol/tools/run.ts";
import type { ToolContext } from "./tool.ts";

/** How long a start waits for a URL or an early exit: longer for what looks like a dev server. */
const SETTLE_MS = { server: 10_000, other: 1500 };
const SERVER_WORD = /\b(?:dev|start|serve|server|develop|preview|runserver|vite|next|uvicorn|flask)\b/;
/** A server's other URLs, or its crash on a busy port, come right after the first. */
const AFTER_URL_MS = 50;

type Outcome = Pick<
  OutputOf<typeof runTool>,
  "state" | "urls" | "exit_code" | "runtime" | "output" | "message"
>;

export function childEnvironment({ services, project, caller }: ToolContext): Record<string, string> {
  return services.inbox.wrapperEnv(project) ?? caller.env;
}

/** Waits briefly for a process that has just started, and tells how it went. */
export async function settle(process: ManagedProcess, context: ToolContext): Promise<Outcome> {
  const { id, command } = process.spec;
  const isServer = SERVER_WORD.test([id, command.program, ...command.args].join(" "));
  const patience = Math.min(isServer ? SETTLE_MS.server : SETTLE_MS.other, context.patienceMs());
  if (await waitForUrlOrExit(process, patience, context.signal)) {
    await waitFor(process, () => !process.active, AFTER_URL_MS);
  }
  if (!process.active) return { ...endOf(process), urls: [] };
  const { state, urls } = process;
  const silent = isServer && urls.length === 0;
  return {
    state,
    urls,
    message: silent ? "It has printed no URL yet. proc wait or proc output shows more." : undefined,
  };
}

export function endOf(process: ManagedProcess): Outcome {
  const { state, record } = process;
  const failed = state === "failed";
  return {
    state,
    exit_code: record.exitCode,
    runtime: runtimeOf(process),
    output: failed ? lastLines(process) : undefined,
    message: /^exited with code \d+$/.test(record.reason ?? "") ? undefined : summaryOf(process),
  };
}
