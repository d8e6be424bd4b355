import type { BrowserPool } from "../browser/pool.ts";
import type { ErrorFeed } from "../errors/feed.ts";
import type { Inbox } from "../inbox/inbox.ts";
import type { Captures } from "../platform/captures.ts";
import type { Paths } from "../platform/paths.ts";
import type { ProcessManager } from "../process/manager.ts";
import type { Launcher } from "../project/launcher.ts";
import type { Caller } from "../protocol/call.ts";
import type { ProxyManager } from "../proxy/manager.ts";
import type { Timeline } from "../timeline/timeline.ts";
import type { TunnelManager } from "../tunnel/manager.ts";

/** The process that holds the services: the daemon, or the MCP server itself in legacy mode. */
export interface Host {
  legacy: boolean;
  startedAt: number;
  noteCaller(caller: Caller): void;
  clientCount(): number;
}

/** All that a handler can reach. */
export interface Services {
  daemon: Host;
  paths: Paths;
  captures: Captures;
  timeline: Timeline;
  processes: ProcessManager;
  proxies: ProxyManager;
  tunnels: TunnelManager;
  launcher: Launcher;
  errors: ErrorFeed;
  inbox: Inbox;
  /** Loaded on first use, since puppeteer is the largest thing in the binary. */
  browsers(): Promise<BrowserPool>;
  /** The pool, if anything has used it yet. */
  browsersInUse(): BrowserPool | undefined;
}
