import { dirname, join } from "node:path";
import type { Coverage } from "../../../core/coverage/coverage.ts";
import type { EventLog } from "../../../core/timeline/event-log.ts";
import { maskText, maskUrl } from "../../../core/timeline/masking.ts";
import { SECRET_NAME } from "../../../core/timeline/secret-names.ts";
import type { Timeline } from "../../../core/timeline/timeline.ts";
import { maskPreview } from "../../../core/timeline/value-preview.ts";
import { Failure, messageOf } from "../../../lib/failure.ts";
import { mergeEnv } from "../../../lib/platform/environment.ts";
import { logWarning } from "../../../lib/platform/log.ts";
import { isPipe, makePrivateFolder, type Paths, shortHash } from "../../../lib/platform/paths.ts";
import { replaceFile } from "../../../lib/platform/replace-file.ts";
import { formatDuration } from "../../../lib/time.ts";
import { siblingsOf } from "../../../lib/workspaces.ts";
import type { Diversion, Orders, Settings } from "../../../preload/protocol.ts";
import type { ProcessManager } from "../process/manager.ts";
import type { ManagedProcess } from "../process/process.ts";
import type { ProcessSpec } from "../process/record.ts";
import { ErrorValues } from "./error-values.ts";
import { FollowedProbe } from "./followed-probe.ts";
import type { Greeter, Link } from "./link.ts";
import type { OtlpReceiver } from "./otlp-receiver.ts";
import { recordServerTiming } from "./server-timing.ts";
import type { Instrumentation, ProbeRequest, Recording, ServerProbe, ServerView } from "./service.ts";

/** Attaching the debugger to Next.js takes up to a second, and a server may be compiling. */
const ORDERS_TIMEOUT_MS = 5000;
const FLUSH_TIMEOUT_MS = 1500;
const COVERAGE_TIMEOUT_MS = 1000;
const EVAL_TIMEOUT_MS = 10_000;
const MAX_RECORDING_MS = 10 * 60_000;
const OTLP_WAIT_MS = 400;
const MAX_PROBES = 50;
/** The newest servers may not have reached the manager yet. */
const MAX_STARTING = 50;
const UNSEEN =
  "is unseen: no Node, Bun or Python server in it has loaded agnt's preload. It may be in another language or a " +
  "container, or its script may set its own NODE_OPTIONS or PYTHONPATH. OpenTelemetry or Server-Timing would show it.";

/** One managed process, through its restarts. */
interface Server {
  project: string;
  id: string;
  key: string;
  folder: string;
  code: string;
  links: Set<Link>;
  errors: ErrorValues;
  /** Whether the server has failed as it started. */
  watchStart: boolean;
  /** Whether a preload of its has ever linked up. */
  isRestart: boolean;
  sendsOtlp?: boolean;
}

interface Listeners {
  close(): void;
  otlp: OtlpReceiver;
}

interface Parts {
  paths: Paths;
  timeline: Timeline;
  coverage: Coverage;
  legacy: boolean;
  processes(): ProcessManager;
}

/** Puts a preload into each background process, and is the other end of them all. */
export class Preloads implements Instrumentation {
  readonly #servers = new Map<string, Server>();
  readonly #recordings = new Set<{ project: string; focus?: string }>();
  readonly #probes = new Map<string, Map<string, FollowedProbe>>();
  readonly #diversions = new Map<string, Diversion | undefined>();
  /** Why a process runs without a preload that it should have. */
  readonly #failures = new WeakMap<ProcessSpec, string>();
  readonly #root: string;
  readonly #socket: string;
  #listening?: Promise<Listeners>;

  constructor(private readonly parts: Parts) {
    const { paths, legacy, timeline } = parts;
    // Legacy mode runs beside the daemon, any number of times.
    const name = legacy ? `preload-${process.pid}` : "preload";
    this.#root = join(dirname(paths.database), "preload");
    const short = `pre-${shortHash(paths.socket + name)}`;
    this.#socket = isPipe(paths.socket) ? `${paths.socket}-${short}` : join(paths.run, `${short}.sock`);
    recordServerTiming(timeline);
    parts.coverage.collectors.server = (project) => this.collectCoverage(project);
    timeline.subscribe((event) => {
      const server = event.type === "alert" && this.#servers.get(keyOf(event.source));
      if (!server) return;
      server.errors.printed(event);
      if (event.data.phase !== "startup" || server.watchStart) return;
      server.watchStart = true;
      this.#writeSettings(server);
    });
  }

  /** The environment for a process. A fault here leaves it unseen, and never keeps it from starting. */
  async environmentFor(spec: ProcessSpec, env: Record<string, string>): Promise<Record<string, string>> {
    if (spec.foreground || spec.owner || spec.instrument === false) return env;
    try {
      const { installPreload, preloadVariables } = await import("./install.ts");
      this.#listening ??= this.#listen();
      const { otlp } = await this.#listening;
      const { project, id } = spec;
      const folder = join(this.#root, shortHash(this.#socket + keyOf(spec)));
      const code = installPreload(this.#root, folder);
      const earlier: Partial<Server> = this.#servers.get(keyOf(spec)) ?? {};
      const { watchStart = false, isRestart = false, key = crypto.randomUUID() } = earlier;
      const server = {
        project,
        id,
        key,
        folder,
        code,
        watchStart,
        isRestart,
        links: new Set<Link>(),
        errors: new ErrorValues(this.parts.timeline),
      };
      this.#forgetGone();
      this.#writeSettings(server);
      // A second start under the id of one that runs is about to be refused.
      if (!this.parts.processes().get(project, id)?.active) this.#servers.set(keyOf(spec), server);
      return mergeEnv([env, preloadVariables(folder, env), otlp.variablesFor(key, env)]);
    } catch (error) {
      logWarning(`Cannot instrument ${spec.id}`, error);
      this.#failures.set(spec, messageOf(error));
      return env;
    }
  }

  async record(project: string, { focus }: { focus?: string } = {}): Promise<Recording> {
    const recording = { project, focus };
    const end = async (): Promise<void> => {
      clearTimeout(timer);
      if (this.#recordings.delete(recording)) await this.#sendOrders(project);
    };
    const timer = setTimeout(end, MAX_RECORDING_MS).unref();
    this.#recordings.add(recording);
    await Promise.all([...this.#probesOf(project).values()].map((probe) => probe.follow()));
    await this.#sendOrders(project);
    return { end };
  }

  async flush(
    project: string,
    traces?: readonly string[],
    timeoutMs: number = FLUSH_TIMEOUT_MS,
  ): Promise<boolean> {
    const links = this.#serversOf(project).flatMap(({ links }) => [...links]);
    const answers = links.map(
      async (link) => (await link.ask({ type: "flush", traces }, timeoutMs)) || !link.isOpen,
    );
    // An exporter cannot be asked, but has been told how soon to send.
    if (traces?.length && this.#serversOf(project).some(({ sendsOtlp }) => sendsOtlp))
      await Bun.sleep(Math.min(timeoutMs, OTLP_WAIT_MS));
    return (await Promise.all(answers)).every(Boolean);
  }

  async collectCoverage(project: string, renew: boolean = false): Promise<boolean> {
    const links = this.#serversOf(project).flatMap(({ links }) => [...links]);
    const replies = await Promise.all(
      links.map((link) => link.ask({ type: "coverage", renew }, COVERAGE_TIMEOUT_MS)),
    );
    if (links.length === 0) return this.servers(project).length === 0;
    return replies.every((reply) => reply !== undefined) && replies.some((reply) => reply.result === true);
  }

  async profile(project: string): ReturnType<Instrumentation["profile"]> {
    const serving = this.#serversOf(project).flatMap(({ id, links }) =>
      [...links].flatMap((link) => (link.serves ? { id, link } : [])),
    );
    await Promise.all(serving.map(({ link }) => link.ask({ type: "profile" }, ORDERS_TIMEOUT_MS)));
    return async (newPath) => {
      const written = serving.map(async ({ id, link }) => {
        const path = newPath(id);
        return (await link.ask({ type: "profile", path }, ORDERS_TIMEOUT_MS))?.result === true ? [path] : [];
      });
      const files = (await Promise.all(written)).flat();
      return { files, stretches: serving.flatMap(({ link }) => link.stretches.splice(0)) };
    };
  }

  servers(project: string): ServerView[] {
    const running = this.parts
      .processes()
      .list(project)
      .filter(({ state, spec }) => state === "running" && !spec.foreground && !spec.owner);
    return running.map((process) => ({ process: process.id, urls: process.urls, ...this.#sightOf(process) }));
  }

  async placeProbe(project: string, request: ProbeRequest): Promise<ServerProbe> {
    const probes = this.#probesOf(project);
    if (probes.size >= MAX_PROBES && !probes.has(request.id))
      throw new Failure(`${MAX_PROBES} probes are placed, which is the limit. Remove some with unprobe.`);
    const probe = await FollowedProbe.at(project, request, () => this.#sendOrders(project));
    probes.get(request.id)?.stop();
    this.#probes.set(project, probes.set(request.id, probe));
    await this.#sendOrders(project);
    return this.#viewOf(project, probe);
  }

  probes(project: string): ServerProbe[] {
    return [...this.#probesOf(project).values()].map((probe) => this.#viewOf(project, probe));
  }

  async removeProbe(project: string, id: string): Promise<boolean> {
    this.#probesOf(project).get(id)?.stop();
    if (!this.#probesOf(project).delete(id)) return false;
    await this.#sendOrders(project);
    return true;
  }

  divert(project: string, diversion: Diversion | undefined): Promise<string[]> {
    this.#diversions.set(project, diversion);
    return this.#sendOrders(project);
  }

  async evaluate(
    project: string,
    { process: given, code, timeoutMs = EVAL_TIMEOUT_MS }: Parameters<Instrumentation["evaluate"]>[1],
  ): ReturnType<Instrumentation["evaluate"]> {
    const process = this.parts.processes().find(project, given ?? this.#onlyServer(project));
    const links = [...(this.#servers.get(keyOf(process.spec))?.links ?? [])];
    const [link] = links.sort((a, b) => Number(b.serves) - Number(a.serves) || b.activeAt - a.activeAt);
    if (process.state !== "running")
      throw new Failure(`${process.id} is ${process.state}. Start it with proc restart.`);
    if (!link) throw new Failure(`${process.id} ${this.#sightOf(process).reason}`);
    const reply = await link.ask({ type: "eval", code, timeoutMs }, timeoutMs + 500);
    if (reply?.error !== undefined) throw new Failure(`The code threw ${maskText(reply.error)}`);
    if (reply) return { process: process.id, result: maskPreview(reply.result ?? null) };
    const what = link.isOpen
      ? `gave no result in ${formatDuration(timeoutMs)}`
      : "ended before it gave a result";
    throw new Failure(`${process.id} ${what}. See proc status, and check what the code waits for.`);
  }

  async shutdown(): Promise<void> {
    const listeners = await this.#listening?.catch(() => undefined);
    listeners?.close();
    listeners?.otlp.close();
  }

  async #listen(): Promise<Listeners> {
    const [{ prunePreloads }, { listenForPreloads }, { OtlpReceiver }] = await Promise.all([
      import("./install.ts"),
      import("./link.ts"),
      import("./otlp-receiver.ts"),
    ]);
    prunePreloads(this.#root);
    makePrivateFolder(this.parts.paths.run);
    const close = await listenForPreloads(this.#socket, (key, link) => this.#greet(key, link));
    const otlp = new OtlpReceiver((key) => {
      const server = this.#withKey(key);
      if (server) server.sendsOtlp = true;
      return server && this.#logOf(server);
    });
    return { close, otlp };
  }

  #greet(key: string, link: Link): ReturnType<Greeter> {
    const server = this.#withKey(key);
    if (!server) return undefined;
    server.links.add(link);
    if (!server.isRestart) this.#writeSettings(Object.assign(server, { isRestart: true }));
    // The orders may have changed since the preload read its settings.
    void link.ask({ type: "orders", ...this.#ordersFor(server.project) }, ORDERS_TIMEOUT_MS);
    return {
      report: (report) => {
        if (report.type === "thrown") server.errors.thrown(report);
        else if (report.type === "coverage") {
          const { coverage } = this.parts;
          const { traces, request, runs } = report;
          const isReached = traces.length > 0 && runs.length > 0;
          const reach = isReached
            ? coverage.reachOfRequests(server.project, traces, request && maskUrl(request))
            : undefined;
          coverage.report(server.project, "server", report, reach);
        } else if ("data" in report)
          this.#logOf(server)?.record(report.type, report.data, {
            trace: report.trace,
            time: Math.round(report.data.start),
          });
      },
      closed: () => server.links.delete(link),
    };
  }

  #withKey(key: string): Server | undefined {
    return [...this.#servers.values()].find((server) => server.key === key);
  }

  #logOf({ project, id }: Server): EventLog | undefined {
    return this.parts.processes().get(project, id)?.parts.events;
  }

  #serversOf(project: string): Server[] {
    return [...this.#servers.values()].filter(
      (server) => server.project === project && this.parts.processes().get(project, server.id)?.active,
    );
  }

  #probesOf(project: string): Map<string, FollowedProbe> {
    return this.#probes.get(project) ?? new Map();
  }

  /** The manager forgets its oldest finished processes. */
  #forgetGone(): void {
    for (const [key, server] of [...this.#servers].slice(0, -MAX_STARTING)) {
      if (!this.#logOf(server)) this.#servers.delete(key);
    }
  }

  #ordersFor(project: string): Orders {
    const recordings = [...this.#recordings].filter((recording) => recording.project === project);
    return {
      recording: recordings.length > 0,
      focus: recordings.flatMap(({ focus }) => focus || []),
      probes: [...this.#probesOf(project).values()].map(({ order }) => order),
      diversion: this.#diversions.get(project),
    };
  }

  #writeSettings({ project, key, code, folder, watchStart, isRestart }: Server): void {
    const fixed = {
      socket: this.#socket,
      key,
      project,
      code,
      secretName: SECRET_NAME.source,
      watchStart,
      isRestart,
    };
    const settings: Settings = { ...fixed, siblings: siblingsOf(project), ...this.#ordersFor(project) };
    try {
      replaceFile(join(folder, "settings.json"), JSON.stringify(settings));
    } catch (error) {
      logWarning("Cannot write a preload's settings", error);
    }
  }

  /** Gives the ids of the processes that took them. */
  async #sendOrders(project: string): Promise<string[]> {
    const orders = { type: "orders", ...this.#ordersFor(project) } as const;
    const servers = this.#serversOf(project);
    for (const server of servers) this.#writeSettings(server);
    const answers = servers.map(async ({ id, links }) => {
      const replies = await Promise.all([...links].map((link) => link.ask(orders, ORDERS_TIMEOUT_MS)));
      return replies.some((reply) => reply && reply.error === undefined) ? [id] : [];
    });
    return (await Promise.all(answers)).flat();
  }

  #sightOf({ spec }: ManagedProcess): Pick<ServerView, "sees" | "runtime" | "reason"> {
    if (spec.instrument === false)
      return {
        sees: "nothing",
        reason: "is unseen, as it was started with instrument false. Run it without that.",
      };
    const failure = this.#failures.get(spec);
    if (failure)
      return { sees: "nothing", reason: `is unseen, as agnt could not set up its preload (${failure}).` };
    const server = this.#servers.get(keyOf(spec));
    const links = [...(server?.links ?? [])];
    const serving = links.filter(({ serves }) => serves);
    const limited = serving.find(({ limit }) => limit);
    if (limited) return { sees: "spans", runtime: limited.runtime, reason: `${limited.limit}.` };
    if (serving[0]) return { sees: "values", runtime: serving[0].runtime };
    if (server?.sendsOtlp)
      return {
        sees: "spans",
        runtime: "otlp",
        reason: "shows only the spans and logs that it sends over OpenTelemetry.",
      };
    return { sees: "nothing", reason: UNSEEN };
  }

  #viewOf(project: string, { order: { id, file, expr }, line, isLost }: FollowedProbe): ServerProbe {
    const reports = this.#serversOf(project).flatMap((server) =>
      [...server.links].map((link) => ({ process: server.id, ...link.probes.get(id) })),
    );
    const placed = [...new Set(reports.flatMap((report) => (report.placed ? report.process : [])))];
    const refusal = reports.find(({ reason }) => reason)?.reason;
    const absent =
      reports.length > 0
        ? `No server has loaded ${file} yet.`
        : "No Node or Python server of this project is seen.";
    const reason = isLost ? `An edit removed its line from ${file}. Place it again.` : (refusal ?? absent);
    return { id, file, line, expr, placed, reason: placed.length > 0 ? undefined : reason };
  }

  #onlyServer(project: string): string {
    const linked = this.#serversOf(project).filter(({ links }) => links.size > 0);
    const ids = (linked.length > 0 ? linked : this.#serversOf(project)).map(({ id }) => id);
    if (ids.length === 1) return ids[0] as string;
    throw new Failure(
      ids.length > 0
        ? `Several servers are running. Give process_id: ${ids.join(", ")}.`
        : "No Node or Python server that agnt started is running in this project. Start one with run.",
    );
  }
}

function keyOf({ project, id }: { project: string; id: string }): string {
  return `${project}\0${id}`;
}
