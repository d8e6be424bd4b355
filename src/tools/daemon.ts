import { shutdownModeFor } from "../platform/shutdown.ts";
import { Failure } from "../protocol/failure.ts";
import { formatDuration } from "../protocol/time.ts";
import type { daemonTool } from "../protocol/tools/daemon.ts";
import { VERSION } from "../protocol/version.ts";
import type { Handler } from "./tool.ts";

/** Starting and stopping the daemon itself is the client's part (`client/daemon-tool.ts`); this only reports. */
export const handle: Handler<typeof daemonTool> = async ({ action, timeout }, { services }) => {
  const { daemon, paths, processes, proxies, tunnels } = services;
  if (daemon.legacy && (action === "start" || action === "stop" || action === "restart")) {
    throw new Failure(
      `There is no daemon to ${action} in legacy mode. Use stop_all, or run agnt mcp without --legacy.`,
    );
  }
  if (action === "stop_all") {
    const mode = shutdownModeFor(timeout);
    await Promise.all([tunnels.stopAll(mode), services.browsersInUse()?.stopAll(mode)]);
    await Promise.all([processes.stopAll(mode), proxies.stopAll()]);
  }
  const counts = { process_info: processes.stats(), proxy_info: proxies.stats() };
  const self = { pid: process.pid, version: VERSION, uptime: formatDuration(Date.now() - daemon.startedAt) };
  const message = daemon.legacy
    ? "Legacy mode: everything runs inside this MCP server and ends with it."
    : undefined;
  const socket_path = daemon.legacy ? "" : paths.socket;
  return {
    data: {
      running: !daemon.legacy,
      ...self,
      socket_path,
      client_count: daemon.clientCount(),
      ...counts,
      message,
    },
  };
};
