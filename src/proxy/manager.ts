import type { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import type { z } from "zod";
import { logWarning } from "../platform/log.ts";
import { Failure, unknownId } from "../protocol/failure.ts";
import type { Timeline } from "../timeline/timeline.ts";
import { isLocalName, portOf } from "./addresses.ts";
import type { ChannelHooks } from "./channel/channel.ts";
import type { LateResult, Tab } from "./channel/tab.ts";
import { completeOptions, type ProxyOptions, type ProxyRequest } from "./options.ts";
import { DevProxy } from "./proxy.ts";
import { ProxyStore, type Secrets } from "./store.ts";

const MAX_PROXIES = 200;
const HOW_TO_START = 'Start one with proxy {action:"start", id, target_url}, or agnt up.';

export interface PageCaller {
  tab: Tab;
  proxy: DevProxy;
}

/** Every project's proxies, and the door through which other services reach their pages. */
export class ProxyManager {
  readonly #proxies = new Set<DevProxy>();
  readonly #store: ProxyStore;
  readonly #timeline: Timeline;
  readonly #answers = new Map<string, (payload: unknown, caller: PageCaller) => unknown>();
  readonly #onTab: ((tab: Tab, proxy: DevProxy) => void)[] = [];
  readonly #onStop: ((proxy: DevProxy) => void)[] = [];
  readonly #onLateResult: ((late: LateResult & PageCaller) => void)[] = [];
  #totalStarted = 0;
  #tabCount = 0;

  constructor({ database, timeline }: { database: Database; timeline: Timeline }) {
    this.#store = new ProxyStore(database);
    this.#timeline = timeline;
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

  async stop(project: string, id: string): Promise<void> {
    const proxy = this.find(project, id);
    this.#forget(proxy);
    for (const listener of this.#onStop) listener(proxy);
    this.#unsave(proxy.options);
  }

  async stopAll(): Promise<void> {
    for (const { project, id } of this.list()) await this.stop(project, id);
  }

  /** Closes the listeners, and leaves the proxies saved for the next daemon. */
  async shutdown(): Promise<void> {
    for (const proxy of this.#proxies) proxy.close();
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

  findTab(project: string, id: string): Tab {
    const tabs = this.list(project).flatMap((proxy) => proxy.tabs.all());
    const found = tabs.find((tab) => tab.id === id);
    if (found) return found;
    throw unknownId(
      "tab",
      id,
      tabs.map((tab) => tab.id),
      "Open a proxy's URL in a browser.",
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

  /** Called each time a tab connects. */
  onTab(listener: (tab: Tab, proxy: DevProxy) => void): void {
    this.#onTab.push(listener);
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
    const proxy = new DevProxy(options, secrets, log, (self) => this.#hooksFor(self));
    // Its id is taken from now on, also while it looks for a port.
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
    this.#save(proxy);
    return proxy;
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

  #forget(proxy: DevProxy): void {
    proxy.close();
    this.#proxies.delete(proxy);
    this.#timeline.discard(proxy.log.source);
  }

  #hooksFor(proxy: DevProxy): ChannelHooks {
    return {
      nextTabId: () => `page-${++this.#tabCount}`,
      connected: (tab) => {
        for (const listener of this.#onTab) listener(tab, proxy);
      },
      lateResult: (tab, late) => {
        for (const listener of this.#onLateResult) listener({ ...late, tab, proxy });
      },
      request: (tab, name, payload) => {
        const answer = this.#answers.get(name);
        if (!answer) throw new Failure(`agnt has no request ${JSON.stringify(name)}. Reload the page.`);
        return answer(payload, { tab, proxy });
      },
    };
  }
}
