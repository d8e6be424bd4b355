import { dirname, join } from "node:path";
import { z } from "zod";
import { Coverage } from "../../core/coverage/coverage.ts";
import { EventLocations } from "../../core/source/event-locations.ts";
import { SourceMapper } from "../../core/source/source-mapper.ts";
import { Tabs } from "../../core/tabs/tabs.ts";
import { Timeline } from "../../core/timeline/timeline.ts";
import { Presence } from "../../core/tool/agent.ts";
import type { Caller, CallTool, ToolResult } from "../../core/tool/call.ts";
import type { CoreServices } from "../../core/tool/context.ts";
import type { Toolbox } from "../../core/tool/dispatch.ts";
import { dispatch } from "../../core/tool/dispatch.ts";
import { answerActivity } from "../../features/activity/routes.ts";
import type { BrowserPool } from "../../features/browser/pool.ts";
import { hasUsedBrowser, mayWantFirstBrowser } from "../../features/browser/warm-up.ts";
import { catalogEntry } from "../../features/catalog.ts";
import type { Host } from "../../features/daemon/daemon-tool.ts";
import type { DebugService, DebugServices } from "../../features/debug/service.ts";
import { ErrorFeed } from "../../features/errors/feed.ts";
import { Inbox } from "../../features/inbox/inbox.ts";
import { TOOLS } from "../../features/index.ts";
import { Mocks } from "../../features/mocks/mocks.ts";
import type { ProxyServices } from "../../features/proxy/exec.ts";
import { ProxyManager } from "../../features/proxy/manager.ts";
import { readErrorsInPage } from "../../features/servers/alerts/in-pages.ts";
import { Preloads } from "../../features/servers/instrument/preloads.ts";
import { ProcessManager } from "../../features/servers/process/manager.ts";
import { foreignServer, ownPorts } from "../../features/servers/process/ports.ts";
import type { ServerServices } from "../../features/servers/services.ts";
import { Launcher } from "../../features/servers/up/launcher.ts";
import { TunnelManager } from "../../features/tunnels/manager.ts";
import { Failure } from "../../lib/failure.ts";
import { Captures } from "../../lib/platform/captures.ts";
import { logWarning } from "../../lib/platform/log.ts";
import { makeFolder, type Paths } from "../../lib/platform/paths.ts";
import { pruneFolder } from "../../lib/platform/prune.ts";
import { isAlive } from "../../lib/platform/self.ts";
import { CLOSING, type ShutdownMode } from "../../lib/platform/shutdown.ts";
import { plural } from "../../lib/text.ts";
import { openDatabase } from "./database.ts";
import { collectWhenQuiet } from "./garbage.ts";

export interface Services extends CoreServices, ServerServices, ProxyServices, DebugServices {
  daemon: Host;
  tunnels: TunnelManager;
  errors: ErrorFeed;
  inbox: Inbox;
  mocks: Mocks;
  browsersInUse(): BrowserPool | undefined;
}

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
  const tabs = new Tabs(timeline);
  const coverage = new Coverage(timeline);
  const sources = new SourceMapper();
  const locations = new EventLocations(timeline, sources);
  // Legacy mode runs beside the daemon and must not take its logs. No record outlives it that would remove its own.
  const logs = legacy ? join(paths.logs, "legacy") : paths.logs;
  if (legacy) void pruneFolder(logs);
  const instrumentation = new Preloads({ paths, timeline, coverage, legacy, processes: () => processes });
  const processes: ProcessManager = new ProcessManager({
    logs,
    database,
    timeline,
    instrument: (spec, env) => instrumentation.environmentFor(spec, env),
  });
  const proxies = new ProxyManager({ database, timeline, tabs });
  proxies.onPageEnded = (request, headers) => readErrorsInPage(timeline, request, headers);
  proxies.portsOf = (project) => ownPorts(processes.list(), project);
  processes.onProgress(({ spec }) => proxies.serversChanged(spec.project));
  sources.addServers(proxies);
  const tunnels = new TunnelManager({ paths, processes, proxies });
  const launcher = new Launcher({ paths, processes, proxies });
  const errors = new ErrorFeed(timeline, locations);
  const inbox = new Inbox({ database, captures, proxies, errors, sources, timeline, tabs });

  const presence = new Presence((code) => inbox.sessions.list().some((session) => session.code === code));
  const mocks = new Mocks({ proxies, instrumentation, presence });
  const serversOf = (project: string): string[] =>
    processes.list(project).flatMap(({ id, spec }) => (spec.foreground ? [] : id));
  let pool: BrowserPool | undefined;
  let debug: DebugService | undefined;
  let closing = false;
  const services: Services = {
    daemon: createHost(legacy),
    paths,
    captures,
    timeline,
    tabs,
    coverage,
    processes,
    instrumentation,
    proxies,
    tunnels,
    launcher,
    errors,
    inbox,
    mocks,
    childEnvironment: ({ project, env }) => inbox.wrapperEnv(project) ?? env,
    openInBrowser: async (caller, url) => (await services.browsers()).open(caller, url),
    browsersInUse: () => pool,
    async browsers(): Promise<BrowserPool> {
      const { BrowserPool } = await import("../../features/browser/pool.ts");
      if (closing) throw new Failure(CLOSING);
      pool ??= new BrowserPool({
        ...services,
        sources,
        locations,
        presence,
        serversOf,
        debugInUse: () => debug,
      });
      return pool;
    },
    async debug(): Promise<DebugService> {
      const [{ DebugService }, browsers] = await Promise.all([
        import("../../features/debug/service.ts"),
        services.browsers(),
      ]);
      debug ??= new DebugService({ ...services, sources }, browsers);
      return debug;
    },
  };
  // Building the browser tool's schema takes longer than most of its calls.
  const loaded = new Map<string, Awaited<ReturnType<Toolbox<Services>["load"]>>>();
  const toolbox: Toolbox<Services> = {
    services,
    async load(name): ReturnType<Toolbox<Services>["load"]> {
      const tool = loaded.get(name) ?? {
        entry: catalogEntry(name),
        ...(await TOOLS[name as keyof typeof TOOLS]()),
      };
      loaded.set(name, tool);
      return tool;
    },
  };
  collectWhenQuiet(timeline);
  answerActivity(proxies, services);
  proxies.answer("performance.queries", z.number(), async (sinceMs, from) =>
    (await import("../../features/profile/audit-queries.ts")).queriesBehind(services, from, sinceMs),
  );
  await proxies.restore();

  function warmUpBrowser(caller: Caller, isWanted: boolean | Promise<boolean>): void {
    const start = async (): Promise<void> => {
      const browsers = (await isWanted) && (await services.browsers());
      if (browsers && !closing) await browsers.workspace(caller.project).warmUp(caller);
    };
    // A failure to start is told by the call that needs the browser.
    start().catch(() => {});
  }

  return {
    services,
    notice: () => notice,
    async callTool(tool, call, signal = new AbortController().signal): Promise<ToolResult> {
      if (closing) return { outcome: "failed", text: CLOSING };
      services.daemon.noteCaller(call.caller);
      presence.note(call.caller);
      const startsServer = tool === "run" && (call.args.mode ?? "background") === "background";
      const isUsual = startsServer && hasUsedBrowser(paths, call.caller);
      if (isUsual) warmUpBrowser(call.caller, true);
      const result = await dispatch(toolbox, tool, call, signal);
      const listens = Array.isArray(result.data?.urls) && result.data.urls.length > 0;
      if (startsServer && !isUsual && listens) warmUpBrowser(call.caller, mayWantFirstBrowser(call.caller));
      const waiting = inbox.undeliveredCount(call.caller.project);
      const unread =
        waiting > 0 &&
        `${plural(waiting, "message")} from the user's browser not delivered yet: read with the inbox tool.`;
      const aboutBrowser = pool?.takeNotes(call.caller.project) ?? [];
      const strangers = proxies.list(call.caller.project).flatMap(({ id, project, target }) => {
        const { spec } = foreignServer(processes.list(), project, target) ?? {};
        return spec
          ? `The proxy ${id} shows another project's code: ${target.origin} is ${spec.id} of ${spec.project}.`
          : [];
      });
      result.notice = [notice, ...aboutBrowser, ...strangers, unread].filter(Boolean).join(" ") || undefined;
      notice = undefined;
      return result;
    },
    async shutdown(mode): Promise<void> {
      closing = true;
      const stops = [
        tunnels.stopAll(mode),
        processes.shutdown(mode).finally(() => instrumentation.shutdown()),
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
