import type { ManagedProcess } from "../process/process.ts";
import { lastLines, runtimeOf, summaryOf } from "../process/status.ts";
import { looksLikeServer, settled } from "../process/wait.ts";
import type { OutputOf } from "../protocol/tool.ts";
import type { runTool } from "../protocol/tools/run.ts";
import type { ToolContext } from "./tool.ts";

type Outcome = Pick<
  OutputOf<typeof runTool>,
  "state" | "urls" | "exit_code" | "runtime" | "output" | "message"
>;

export function childEnvironment({ services, project, caller }: ToolContext): Record<string, string> {
  return services.inbox.wrapperEnv(project) ?? caller.env;
}

/** Waits briefly for a process that has just started, and tells how it went. */
export async function settle(process: ManagedProcess, context: ToolContext): Promise<Outcome> {
  await settled(process, { signal: context.signal, atMostMs: context.patienceMs() });
  if (!process.active) return { ...endOf(process), urls: [] };
  const { state, urls } = process;
  const silent = looksLikeServer(process) && urls.length === 0;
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
