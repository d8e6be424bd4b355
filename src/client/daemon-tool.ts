import { statePaths } from "../platform/paths.ts";
import { GRACE_MS } from "../platform/shutdown.ts";
import type { ToolCall, ToolResult } from "../protocol/call.ts";
import { Failure } from "../protocol/failure.ts";
import { parseDuration } from "../protocol/time.ts";
import { daemonPid, requestDaemon } from "./connection.ts";

const NEVER_START = ["status", "info", "stop", "stop_all"];

/** The part of the `daemon` tool that the daemon cannot do itself: be absent, go away, and come back. */
export async function callDaemonTool(
  { args, caller }: ToolCall,
  forward: (args: ToolCall["args"]) => Promise<ToolResult>,
): Promise<ToolResult> {
  const absent = (message: string): ToolResult => {
    const data = { running: false, socket_path: statePaths().socket, message };
    return { outcome: "ok", data, text: caller.face === "mcp" ? JSON.stringify(data) : undefined };
  };
  const pid = await daemonPid();
  if (!pid && NEVER_START.includes(String(args.action))) {
    return absent("The daemon is not running. It starts when a tool needs it.");
  }
  // The daemon checks the arguments, before anything is stopped.
  const result = await forward(args);
  if (!pid || result.outcome !== "ok" || (args.action !== "stop" && args.action !== "restart")) return result;
  await stopDaemon(pid, args.timeout ? parseDuration(String(args.timeout)) : undefined);
  return args.action === "stop" ? absent("The daemon has stopped.") : forward({ action: "info" });
}

async function stopDaemon(pid: number, deadline_ms: number | undefined): Promise<void> {
  // An idle daemon may be gone before its answer arrives.
  await requestDaemon("/shutdown", { body: { deadline_ms } }).catch(() => {});
  const deadline = Date.now() + 2 * GRACE_MS;
  while ((await daemonPid()) === pid) {
    if (Date.now() > deadline)
      throw new Failure(`The daemon has not stopped. End its process, ${pid}, yourself.`);
    await Bun.sleep(10);
  }
}
