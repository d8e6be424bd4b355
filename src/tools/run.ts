import { resolve } from "node:path";
import { GRACE_MS } from "../platform/shutdown.ts";
import { commandFrom, displayCommand } from "../process/command.ts";
import type { ManagedProcess } from "../process/process.ts";
import type { ProcessSpec } from "../process/record.ts";
import { fitLines } from "../process/select-lines.ts";
import { runtimeOf } from "../process/status.ts";
import { waitFor } from "../process/wait.ts";
import { loadTrustedConfig } from "../project/config.ts";
import type { Config } from "../project/config-format.ts";
import { scriptSpec } from "../project/scripts.ts";
import { Failure, UsageFailure } from "../protocol/failure.ts";
import { clip } from "../protocol/text.ts";
import { MAX_TIMER_MS } from "../protocol/time.ts";
import type { InputOf, OutputOf } from "../protocol/tool.ts";
import type { runTool } from "../protocol/tools/run.ts";
import { childEnvironment, endOf, settle } from "./process-start.ts";
import type { Handler, ToolContext } from "./tool.ts";

type Input = InputOf<typeof runTool>;
type Output = OutputOf<typeof runTool>;

export const handle: Handler<typeof runTool> = async (input, context) => {
  const { project, services } = context;
  const { config, notice } = await loadTrustedConfig(project, services.paths);
  const spec = withOptions(chosenSpec(input, context, config, notice), input);
  const env = childEnvironment(context);
  const process = input.script_name
    ? await services.launcher.startScript(input.script_name, spec, env, config)
    : await services.processes.start(spec, env);
  const outcome = spec.foreground ? await finish(process, input, context) : await settle(process, context);
  const followers = outcome.urls?.length ? await services.launcher.followersOf(process) : [];
  const proxied = followers.map(({ id, url }) => `Its proxy "${id}" is at ${url}`);
  const message =
    [outcome.message, config ? undefined : notice, ...proxied].filter(Boolean).join(" ") || undefined;
  const command = clip(displayCommand(spec.command), 1000);
  return { data: { process_id: spec.id, pid: process.record.pid, command, ...outcome, message } };
};

function chosenSpec(input: Input, context: ToolContext, config?: Config, notice?: string): ProcessSpec {
  const { script_name: name, command, args, path } = input;
  const { project, caller, services } = context;
  const folder = path && resolve(caller.cwd, path);
  if (name && (command || input.raw)) {
    throw new UsageFailure("run takes either script_name, or raw: true with command. Leave one out.");
  }
  if (command) {
    const [id, cwd] = [input.id ?? services.processes.freshId(project), folder ?? project];
    return { project, id, cwd, command: commandFrom(command, args, cwd), alerts: config?.alerts };
  }
  if (!name) throw new UsageFailure("run needs script_name (detect lists them), or raw: true with command.");
  try {
    return scriptSpec({ project, name, config, folder, args });
  } catch (error) {
    // The script may be one of the config that is being ignored.
    throw error instanceof Failure && notice ? new Failure(`${error.message} ${notice}`) : error;
  }
}

function withOptions(
  spec: ProcessSpec,
  { id, env, labels, mode, timeout, auto_restart }: Input,
): ProcessSpec {
  const foreground = mode !== "background";
  return {
    ...spec,
    id: id ?? spec.id,
    env: { ...spec.env, ...Object.fromEntries(env.map((pair) => pair.split(/=(.*)/s, 2))) },
    labels,
    foreground,
    timeoutMs: timeout,
    autoRestart: auto_restart || (spec.autoRestart && !foreground),
  };
}

async function finish(
  process: ManagedProcess,
  { mode, timeout }: Input,
  { patienceMs, signal, textBytes }: ToolContext,
): Promise<Omit<Output, "process_id" | "command">> {
  // With a timeout the process is stopped in time, and its end is worth the wait.
  await waitFor(process, () => !process.active, timeout ? MAX_TIMER_MS : patienceMs(), signal);
  if (signal.aborted) await process.stop(GRACE_MS, "was stopped because its caller cancelled");
  const goesOn = `It is still running. Wait for it with proc {action:"wait", process_id:${JSON.stringify(process.id)}}.`;
  const outcome = process.active
    ? { state: process.state, runtime: runtimeOf(process), message: goesOn }
    : endOf(process);
  if (mode !== "foreground-raw") return outcome;

  const room = (textBytes - Buffer.byteLength(JSON.stringify(outcome)) - 2000) / 2;
  const [stdout, stderr] = [lastOutput(process, "stdout", room), lastOutput(process, "stderr", room)];
  const cut = stdout.cut + stderr.cut;
  const whole = { ...outcome, stdout: stdout.text, stderr: stderr.text };
  if (!stdout.truncated && !stderr.truncated) return whole;
  const rest = `Earlier output is cut${cut > 0 ? ` (${cut} lines or more)` : ""}: use proc output, or read ${process.parts.logPath}.`;
  return { ...whole, truncated: true, message: [outcome.message, rest].join(" ").trim() };
}

function lastOutput(
  process: ManagedProcess,
  stream: "stdout" | "stderr",
  bytes: number,
): { text: string; cut: number; truncated: boolean } {
  const { lines, truncated } = process.read(stream);
  const shown = fitLines(lines, Math.max(bytes, 300), "last");
  const cut = lines.length - shown.length;
  return { text: shown.join("\n"), cut, truncated: truncated || cut > 0 || shown[0] !== lines[0] };
}
