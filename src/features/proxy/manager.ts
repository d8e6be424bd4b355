import type { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import type { z } from "zod";
import type { ScriptServers } from "../../core/source/scripts.ts";
import type { ChannelHooks } from "../../core/tabs/channel.ts";
import type { LateResult, ProxiedPage } from "../../core/tabs/proxied-page.ts";
import type { Tabs } from "../../core/tabs/tabs.ts";
import type { Timeline } from "../../core/timeline/timeline.ts";
import { Failure, unknownId } from "../../lib/failure.ts";
import { isLocalName, portOf } from "../../lib/net.ts";
import { logWarning } from "../../lib/platform/log.ts";
import { Bridges } from "./bridges.ts";
import { completeOptions, type ProxyOptions, type ProxyRequest } from "./options.ts";
import { DevProxy } from "./proxy.ts";
import type { Interceptor, Site } from "./site.ts";
import { ProxyStore, type Secrets } from "./store.ts";

const MAX_PROXIES = 200;
const HOW_TO_START = 'Start one with proxy {action:"start", id, target_url}, or agnt up.';

export interface PageCaller {
  page: ProxiedPage;
  proxy: DevProxy;
}

/** Every project's proxies, and the door through which other services reach their pages. */
export class ProxyManager implements ScriptServers {
  readonly #proxies = new Set<DevProxy>();
  readonly #store: ProxyStore;
  readonly #timeline: Timeline;
  readonly #answers = new Map<string, (payload: unknown, caller: PageCaller) => unknown>();
  readonly #interceptors = new Map<string, Interceptor>();
  readonly #tabs: Tabs;
  readonly #onStop: ((proxy: DevProxy) => void)[] = [];
  readonly #onLateResult: ((late: LateResult & PageCaller) => void)[] = [];
  onPageEnded?: Site["pageEnded"];
  /** The ports on which a project's own servers listen. */
  portsOf: (project: string) => Promise<number[]> = async () => [];
  #totalStarted = 0;

  constructor({ database, timeline, tabs }: { database: Database; timeline: Timeline; tabs: Tabs }) {
    this.#store = new ProxyStore(database);
    this.#timeline = timeline;
    this.#tabs = tabs;
  }

  /** Asking again for a proxy that already runs with these options gives that one. */
  async start(request: ProxyRequest): Promise<DevProxy> {
    const options = completeOptions(request);
    const existing = this.get(options.project, options.id);
    if (
      existing?.running &&
      Bun.deepEquals({ ...existing.options, port: options.port && existing.port }, options)
    ) {
      return existing;
    }
    if (existing) {
      throw new Failure(
        `Proxy "${options.id}" already runs in front of ${existing.options.target_url}, with other settings. ` +
          "Stop it first, or choose another id.",
      );
    }
    if (this.#proxies.size >= MAX_PROXIES)
      throw new Failure(`${MAX_PROXIES} proxies are the limit. Stop one first.`);
    const target = new URL(options.target_url);
    if (isLocalName(target.hostname) && portOf(target) === options.port) {
      throw new Failure(
        `Port ${options.port} is the target's own. Move the app to another port, or leave port out.`,
      );
    }
    const secret = (): string =>
      crypto.getRandomValues(new Uint8Array(18)).toBase64({ alphabet: "base64url" });
    return this.#launch(options, { key: secret(), token: secret() });
  }

  /** Brings back the proxies that the last daemon left running. */
  async restore(): Promise<void> {
    for (const { options, port, key, token } of this.#store.all()) {
      if (!existsSync(options.project)) this.#unsave(options);
      else
        await this.#launch(options, { key, token }, port).catch((error) =>
          logWarning(`Proxy ${options.id}`, error),
        );
    }
  }

  async restart(project: string, id?: string): Promise<DevProxy> {
    const proxy = this.find(project, id);
    proxy.close();
    await proxy.listen(proxy.port);
    this.#save(proxy);
    return proxy;
  }

  /** A proxy that only moves to another target `keepsLog`, for the one that starts under its id. */
  async stop(project: string, id: string, { keepsLog = false }: { keepsLog?: boolean } = {}): Promise<void> {
    const proxy = this.find(project, id);
    this.#forget(proxy, keepsLog);
    for (const listener of this.#onStop) listener(proxy);
    this.#unsave(proxy.options);
  }

  async stopAll(): Promise<void> {
    for (const { project, id } of this.list()) await this.stop(project, id);
  }

  /** Closes the listeners, and leaves the proxies saved for the next daemon. */
  async shutdown(): Promise<void> {
    for (const proxy of this.#proxies) {
      proxy.close();
      proxy.bridges?.close();
    }
  }

  list(project?: string): DevProxy[] {
    return [...this.#proxies].filter((proxy) => project === undefined || proxy.project === project);
  }

  get(project: string, id: string): DevProxy | undefined {
    return this.list(project).find((proxy) => proxy.id === id);
  }

  /** `id` may be left out where the project has exactly one proxy. */
  find(project: string, id?: string): DevProxy {
    const own = this.list(project);
    const found = id === undefined ? (own.length === 1 ? own[0] : undefined) : this.get(project, id);
    if (found) return found;
    const known = own.map((proxy) => proxy.id);
    if (id !== undefined) throw unknownId("proxy", id, known, HOW_TO_START);
    if (own.length === 0) throw new Failure(`This project has no proxy. ${HOW_TO_START}`);
    throw new Failure(`This project has several proxies, so name one of them: ${known.join(", ")}.`);
  }

  /** The proxy that `url` leads to. */
  serving(url: string): DevProxy | undefined {
    const parsed = URL.parse(url);
    return parsed ? this.list().find((proxy) => proxy.serves(parsed)) : undefined;
  }

  route(project: string, url: URL): ReturnType<ScriptServers["route"]> {
    const proxy = this.list(project).find((one) => one.serves(url) || one.target.origin === url.origin);
    return proxy && { origin: proxy.target.origin, tls: proxy.upstream.tls };
  }

  loaded(project: string): string[] {
    return this.list(project).flatMap(({ log, target }) =>
      log
        .events({ types: ["http"] })
        .flatMap(({ url, data }) =>
          url.startsWith("/") && data.status_code < 400 ? target.origin + url : [],
        ),
    );
  }

  stats(): { active: number; total_started: number } {
    return { active: this.#proxies.size, total_started: this.#totalStarted };
  }

  /** Serves `pageHost().request(name, payload)`. What the handler throws is the page's rejection. */
  answer<Schema extends z.ZodType>(
    name: string,
    schema: Schema,
    handler: (payload: z.output<Schema>, caller: PageCaller) => unknown,
  ): void {
    this.#answers.set(name, (payload, caller) => {
      const parsed = schema.safeParse(payload);
      if (parsed.success) return handler(parsed.data, caller);
      const [issue] = parsed.error.issues;
      throw new Failure(`${[name, ...(issue?.path ?? [])].join(".")}: ${issue?.message}`);
    });
  }

  /** For the project's proxies, also those that start later. */
  intercept(project: string, interceptor: Interceptor | undefined): void {
    if (interceptor) this.#interceptors.set(project, interceptor);
    else this.#interceptors.delete(project);
    for (const proxy of this.list(project)) proxy.interceptor = interceptor;
  }

  serversChanged(project: string): void {
    for (const { bridges } of this.list(project)) bridges?.expire();
  }

  /** The URL as the app wrote it, before a page sent it to a bridge. */
  unbridged(url: string): string {
    return this.#timeline.unaliased(url);
  }

  onStop(listener: (proxy: DevProxy) => void): void {
    this.#onStop.push(listener);
  }

  /** Called when code that `exec` gave up on has a result after all. */
  onLateResult(listener: (late: LateResult & PageCaller) => void): void {
    this.#onLateResult.push(listener);
  }

  async #launch(options: ProxyOptions, secrets: Secrets, previousPort?: number): Promise<DevProxy> {
    const log = this.#timeline.open(
      { project: options.project, kind: "proxy", id: options.id },
      options.max_log_size,
    );
    const proxy = new DevProxy(options, secrets, log, this.#tabs, (self) => this.#hooksFor(self));
    // The proxy's id is taken from now on, also while it looks for a port.
    proxy.interceptor = this.#interceptors.get(proxy.project);
    proxy.pageEnded = (...page) => this.onPageEnded?.(...page);
    if (isLocalName(proxy.target.hostname))
      proxy.bridges = new Bridges(proxy, () => this.#neighboursOf(proxy.project), this.#timeline.aliases);
    this.#proxies.add(proxy);
    try {
      await proxy.listen(previousPort);
    } catch (error) {
      this.#forget(proxy);
      throw error;
    }
    if (!this.#proxies.has(proxy)) {
      proxy.close();
      throw new Failure(`Proxy "${options.id}" was stopped while it started. Start it again.`);
    }
    this.#totalStarted++;
    this.serversChanged(proxy.project);
    this.#save(proxy);
    return proxy;
  }

  /** A proxy's target counts as the project's own, which is how a server in a container becomes one. */
  async #neighboursOf(project: string): Promise<number[]> {
    const targets = this.list(project).flatMap(({ target }) =>
      target.protocol === "http:" && isLocalName(target.hostname) ? portOf(target) : [],
    );
    return [...new Set([...targets, ...(await this.portsOf(project))])];
  }

  #save({ options, port, secrets }: DevProxy): void {
    try {
      this.#store.save({ options, port, ...secrets });
    } catch (error) {
      logWarning(`Proxy ${options.id} could not be saved, and will not outlive this daemon`, error);
    }
  }

  #unsave(options: ProxyOptions): void {
    try {
      this.#store.remove(options);
    } catch (error) {
      logWarning(`Proxy ${options.id} is still saved, so the next daemon will bring it back`, error);
    }
  }

  #forget(proxy: DevProxy, keepsLog: boolean = false): void {
    proxy.close();
    proxy.bridges?.close();
    this.#proxies.delete(proxy);
    this.#tabs.closeProxied(proxy.pages);
    if (!keepsLog) this.#timeline.discard(proxy.log.source);
  }

  #hooksFor(proxy: DevProxy): ChannelHooks {
    return {
      lateResult: (page, late) => {
        for (const listener of this.#onLateResult) listener({ ...late, page, proxy });
      },
      request: (page, name, payload) => {
        const answer = this.#answers.get(name);
        if (!answer) throw new Failure(`agnt has no request ${JSON.stringify(name)}. Reload the page.`);
        return answer(payload, { page, proxy });
      },
    };
  }
}
