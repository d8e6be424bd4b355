import { logWarning } from "../platform/log.ts";
import type { ManagedProcess } from "../process/process.ts";
import type { ProxyManager } from "../proxy/manager.ts";
import { completeOptions } from "../proxy/options.ts";
import type { DevProxy } from "../proxy/proxy.ts";
import type { ProxyConfig } from "./config-format.ts";

export interface Opened {
  proxy: DevProxy;
  started: boolean;
}

/** Starts a config's proxies, and keeps each in front of its script when that comes back on another port. */
export class ScriptProxies {
  readonly #links = new Map<string, { project: string; config: ProxyConfig; opened(result: Opened): void }>();
  /** One change at a time, since two wrappers may start the same project together. */
  #queue: Promise<unknown> = Promise.resolve();
  #moving = false;

  constructor(private readonly proxies: ProxyManager) {
    proxies.onStop(({ project, id }) => {
      if (!this.#moving) this.#links.delete(keyOf(project, id));
    });
  }

  /** From now on the proxy starts, or moves, whenever its script announces a URL. */
  link(project: string, config: ProxyConfig, opened: (result: Opened) => void): void {
    this.#links.set(keyOf(project, config.name), { project, config, opened });
  }

  follow({ spec, urls: [url] }: ManagedProcess): void {
    for (const { project, config, opened } of this.#links.values()) {
      if (!url || project !== spec.project || config.script !== spec.id) continue;
      this.open(project, config, url).then(opened, (error) =>
        logWarning(`Proxy ${config.name} did not start`, error),
      );
    }
  }

  /** The proxies that follow a script, once those that are starting have started. */
  async followersOf({ spec }: ManagedProcess): Promise<DevProxy[]> {
    await this.#queue;
    const follows = ({ id }: DevProxy): boolean =>
      this.#links.get(keyOf(spec.project, id))?.config.script === spec.id;
    return this.proxies.list(spec.project).filter(follows);
  }

  open(project: string, config: ProxyConfig, target: string): Promise<Opened> {
    const opening = this.#queue.then(() => this.#open(project, config, target));
    this.#queue = opening.catch(() => {});
    return opening;
  }

  async #open(project: string, config: ProxyConfig, target_url: string): Promise<Opened> {
    const { name: id, listenPort, bind, maxLogSize } = config;
    const old = this.proxies.get(project, id);
    const settings = { port: listenPort, bind_address: bind, max_log_size: maxLogSize };
    const wanted = Object.entries(settings).filter(([, value]) => value !== undefined);
    const request = { ...old?.options, project, id, target_url, ...Object.fromEntries(wanted) };
    if (old && Bun.deepEquals(completeOptions(request), old.options)) return { proxy: old, started: false };
    if (old) {
      // Open tabs keep working if it keeps its port.
      request.port ||= old.port;
      this.#moving = true;
      await this.proxies.stop(project, id).finally(() => {
        this.#moving = false;
      });
    }
    return { proxy: await this.proxies.start(request), started: !old };
  }
}

function keyOf(project: string, id: string): string {
  return `${project}\0${id}`;
}
