import { callTool } from "../client/call-tool.ts";
import { statePaths } from "../platform/paths.ts";
import type { CallTool } from "../protocol/call.ts";

/** Where an MCP server's calls go. */
export interface Backend {
  callTool: CallTool;
  /** Ends this process, after stopping whatever runs inside it. */
  exit(): void;
}

export const daemonBackend: Backend = { callTool, exit: () => process.exit(0) };

/** Legacy mode: the daemon's services, inside this process. */
export async function inProcessBackend(): Promise<Backend> {
  const { startServices } = await import("../daemon/services.ts");
  const { superviseLifetime } = await import("../daemon/lifetime.ts");
  const running = await startServices(statePaths(), { legacy: true });
  const end = superviseLifetime(running.shutdown);
  return { callTool: running.callTool, exit: () => end("graceful") };
}
