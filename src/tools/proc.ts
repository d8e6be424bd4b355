import { GRACE_MS } from "../platform/shutdown.ts";
import { cleanupPort } from "../process/cleanup-port.ts";
import { displayCommand } from "../process/command.ts";
import type { ManagedProcess } from "../process/process.ts";
import { fitLines, selectLines } from "../process/select-lines.ts";
import { runtimeOf, summaryOf } from "../process/status.ts";
import { compilePattern } from "../process/user-pattern.ts";
import { waitFor } from "../process/wait.ts";
import { Failure, UsageFailure } from "../protocol/failure.ts";
import { clip, plural } from "../protocol/text.ts";
import type { InputOf, OutputOf } from "../protocol/tool.ts";
import type { procTool } from "../protocol/tools/proc.ts";
import { childEnvironment, settle } from "./process-start.ts";
import type { Handler, Reply, ToolContext } from "./tool.ts";

type Input = InputOf<typeof procTool>;
type Output = OutputOf<typeof procTool>;

export const handle: Handler<typeof procTool> = async (input, context) => {
  const { processes } = context.services;
  if (input.action === "list") return list(input, context);
  if (input.action === "cleanup_port") {
    const data = await cleanupPort(input.port, processes.list());
    return { data, failed: !data.success };
  }
  const process = processes.find(context.project, input.process_id);
  const graceMs = input.force ? 0 : GRACE_MS;
  switch (input.action) {
    case "status":
      return { data: status(process) };
    case "output":
      return output(process, input, context);
    case "wait":
      return wait(process, input, context);
    case "stop": {
      const success = await process.stop(graceMs);
      const message = success
        ? undefined
        : "Part of it survived SIGKILL. If it ran under sudo, end it with sudo.";
      return { data: { process_id: process.id, state: process.state, success, message }, failed: !success };
    }
    case "restart": {
      const fresh = await processes.restart(process, graceMs, childEnvironment(context));
      const outcome = await settle(fresh, context);
      const success = outcome.state !== "failed";
      return { data: { process_id: fresh.id, pid: fresh.record.pid, ...outcome, success }, failed: !success };
    }
  }
};

function list({ global, label }: Input, context: ToolContext): Reply<Output> {
  const processes = context.services.processes
    .list(global ? undefined : context.project)
    .filter(({ spec }) => !label || spec.labels?.includes(label))
    .map((process) => ({
      id: process.id,
      command: clip(displayCommand(process.spec.command), 200),
      state: process.state,
      summary: summaryOf(process),
      runtime: runtimeOf(process),
      project_path: process.spec.project,
      urls: process.urls,
      labels: process.spec.labels?.length ? process.spec.labels : undefined,
    }));
  return { data: { count: processes.length, processes } };
}

function status(process: ManagedProcess): Output {
  const { id, state, record, urls, parts } = process;
  return {
    process_id: id,
    state,
    pid: record.pid,
    summary: summaryOf(process),
    exit_code: record.exitCode,
    runtime: runtimeOf(process),
    urls,
    log_path: parts.logPath,
  };
}

async function output(process: ManagedProcess, input: Input, context: ToolContext): Promise<Reply<Output>> {
  const { stream, head, tail } = input;
  if (input.grep_v && !input.grep) throw new UsageFailure("grep_v inverts grep, so give grep too.");
  if (stream !== "combined" && !process.output) {
    throw new Failure(
      `${process.id} ran under an earlier daemon, and its log has both streams as one. Leave out stream.`,
    );
  }
  const grep = input.grep ? await compilePattern("grep", input.grep) : undefined;
  const kept = process.read(stream);
  const wanted = selectLines(kept.lines, { grep, invert: input.grep_v, head, tail });
  const shown = fitLines(wanted, context.textBytes - 1000, head && !tail ? "first" : "last");
  const cut = wanted.length - shown.length;
  const lostStart = kept.truncated && (!tail || wanted.length < tail);
  const truncated = lostStart || cut > 0 || shown.some((line, at) => cut === 0 && line !== wanted[at]);

  const text = shown.join("\n");
  const left =
    cut > 0 ? `${plural(cut, "more line")} left out: narrow with grep, head or tail` : "Output is cut";
  const note = truncated ? `\n[${left}. The log is ${process.parts.logPath}]` : "";
  const nothing =
    grep && kept.lines.length > 0 ? `No match in ${plural(kept.lines.length, "line")}.` : "No output.";
  return {
    data: { process_id: process.id, output: text, lines: shown.length, truncated },
    text: (shown.length > 0 ? text : nothing) + note,
  };
}

async function wait(process: ManagedProcess, input: Input, context: ToolContext): Promise<Reply<Output>> {
  const grep = input.grep ? await compilePattern("grep", input.grep) : undefined;
  let match = grep && process.read().lines.find((line) => grep.test(line));
  const done = (line?: string): boolean => {
    if (line !== undefined && grep?.test(line)) match ??= line;
    return match !== undefined || !process.active;
  };
  const timed_out = !(await waitFor(process, done, context.patienceMs(), context.signal));
  const unmatched = grep && match === undefined ? "It ended without printing a match." : undefined;
  const message = timed_out ? "It is still running. Call wait again, or give a longer timeout." : unmatched;
  return { data: { ...status(process), match: match && clip(match, 500), timed_out, message } };
}
