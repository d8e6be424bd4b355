import type { CallTool, ToolCall, ToolResult } from "../protocol/call.ts";
import { Failure, UsageFailure } from "../protocol/failure.ts";
import { VERSION, VERSION_HEADER } from "../protocol/version.ts";
import { requestOrStart } from "./connection.ts";

/** Calls a tool in the daemon, which is started if need be. Only a cancelled call throws. */
export const callTool: CallTool = async (tool, call, signal) => {
  try {
    if (tool !== "daemon") return await forward(tool, call, signal);
    const { callDaemonTool } = await import("./daemon-tool.ts");
    return await callDaemonTool(call, (args) => forward(tool, { ...call, args }, signal));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { outcome: error instanceof UsageFailure ? "misused" : "failed", text: error.message };
  }
};

async function forward(tool: string, call: ToolCall, signal?: AbortSignal): Promise<ToolResult> {
  const response = await requestOrStart(`/tools/${encodeURIComponent(tool)}`, { body: call, signal });
  const result = (await response.json()) as ToolResult;
  const version = response.headers.get(VERSION_HEADER);
  if (version === VERSION) return result;
  const mismatch =
    `The running daemon is agnt ${version} and this is ${VERSION}. ` +
    "agnt daemon restart replaces it, which stops its dev servers.";
  return { ...result, notice: [mismatch, result.notice].join(" ").trim() };
}
