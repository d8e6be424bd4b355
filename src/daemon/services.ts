import { dirname, join } from "node:path";
import type { BrowserPool } from "../browser/pool.ts";
import { ErrorFeed } from "../errors/feed.ts";
import { Inbox } from "../inbox/inbox.ts";
import { originOf } from "../inbox/origin.ts";
import { cluesSchema } from "../inbox/submission.ts";
import { Captures } from "../platform/captures.ts";
import { logWarning } from "../platform/log.ts";
import { makeFolder, type Paths } from "../platform/paths.ts";
import { pruneFolder } from "../platform/prune.ts";
import { isAlive } from "../platform/self.ts";
import { CLOSING, type ShutdownMode } from "../platform/shutdown.ts";
import { ProcessManager } from "../process/manager.ts";
import { Launcher } from "../project/launcher.ts";
import type { CallTool, ToolResult } from "../protocol/call.ts";
import { Failure } from "../protocol/failure.ts";
import { ProxyManager } from "../proxy/manager.ts";
import { Timeline } from "../timeline/timeline.ts";
import { dispatch } from "../tools/dispatch.ts";
import type { Host, Services } from "../tools/services.ts";
import { TunnelManager } from "../tunnel/manager.ts";
import { openDatabase } from "./database.ts";

export interface RunningServices {
  services: Services;
  callTool: CallTool;
  /** What the user has yet to be told about the start. The first tool call takes it along. */
  notice(): string | undefined;
  /** May be called again with `aggressive` while a graceful shutdown is still waiting. */
  shutdown(mode: ShutdownMode): Promise<void>;
}

/** Constructs the services. In legacy mode nothing is saved, and nothing of the daemon's is restored. */
export async function startServices(paths: Paths, { legacy }: { legacy: boolean }): Promise<RunningServices> {
  makeFolder(dirname(paths.database));
  let { database, notice } = openDatabase(legacy ? ":memory:" : paths.database);
  if (notice) logWarning(notice);

  const captures = new Captures(paths.captures);
  const timeline = new Timeline();
  // Legacy mode runs beside the daemon and must not take its logs. No record outlives it that would remove its own.
  const logs = legacy ? join(paths.logs, "legacy") : paths.logs;
  if (legacy) void pruneFolder(logs);
  const processes = new ProcessManager({ logs, database, timeline });
  const proxies = new ProxyManager({ database, timeline });
  const tunnels = new TunnelManager({ paths, processes, proxies });
  const launcher = new Launcher({ paths, processes, proxies });
  const errors = new ErrorFeed({ timeline, proxies });
  const inbox = new Inbox({ database, captures, proxies, errors });
  proxies.answer("element.origin", cluesSchema, (clues, { proxy }) => originOf(errors, proxy.project, clues));

  let pool: BrowserPool | undefined;
  let closing = false;
  const services: Services = {
    daemon: createHost(legacy),
    ...{ paths, captures, timeline, processes, proxies, tunnels, launcher, errors, inbox },
    browsersInUse: () => pool,
    async browsers(): Promise<BrowserPool> {
      const { BrowserPool } = await import("../browser/pool.ts");
      if (closing) throw new Failure(CLOSING);
      pool ??= new BrowserPool({ paths, captures, timeline, proxies, errors });
      return pool;
    },
  };
  await proxies.restore();

  return {
    services,
    notice: () => notice,
    async callTool(tool, call, signal = new AbortController().signal): Promise<ToolResult> {
      if (closing) return { outcome: "failed", text: CLOSING };
      const result = await dispatch(services, tool, call, signal);
      if (notice) result.notice = [notice, result.notice].join(" ").trim();
      notice = undefined;
      return result;
    },
    async shutdown(mode): Promise<void> {
      closing = true;
      const stops = [
        tunnels.stopAll(mode),
        processes.shutdown(mode),
        pool?.stopAll(mode),
        proxies.shutdown(),
      ];
      for (const stop of await Promise.allSettled(stops)) {
        if (stop.status === "rejected") logWarning("A service did not stop cleanly", stop.reason);
      }
    },
  };
}

function createHost(legacy: boolean): Host {
  const pids = new Set<number>();
  const countAlive = (): number => {
    for (const pid of pids) if (!isAlive(pid)) pids.delete(pid);
    return pids.size;
  };
  return {
    legacy,
    startedAt: Date.now(),
    clientCount: countAlive,
    noteCaller({ pid }): void {
      if (pids.add(pid).size % 256 === 0) countAlive();
    },
  };
}
