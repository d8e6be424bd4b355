import { logWarning } from "../../../lib/platform/log.ts";
import type { ProxyManager } from "../../proxy/manager.ts";
import { completeOptions } from "../../proxy/options.ts";
import type { DevProxy } from "../../proxy/proxy.ts";
import type { ProxyConfig } from "../config/format.ts";
import type { ManagedProcess } from "../process/process.ts";
import { printedTarget, waitForTarget } from "./proxy-target.ts";

export interface Opened {
  proxy: DevProxy;
  started: boolean;
}

/** Starts a config's proxies, and keeps each in front of its script when that comes back on another port. */
export class ScriptProxies {
  readonly #links = new Map<string, { project: string; config: ProxyConfig; opened(result: Opened): void }>();
  /** For each link with a fallback port, the process whose port is being waited for. */
  readonly #watched = new Map<string, ManagedProcess>();
  /** One change at a time, since two wrappers may start the same project together. */
  #queue: Promise<unknown> = Promise.resolve();
  #moving = false;

  constructor(private readonly proxies: ProxyManager) {
    proxies.onStop(({ project, id }) => {
      if (this.#moving) return;
      this.#links.delete(keyOf(project, id));
      this.#watched.delete(keyOf(project, id));
    });
  }

  /** From now on the proxy starts, or moves, whenever its script announces a URL. */
  link(project: string, config: ProxyConfig, opened: (result: Opened) => void): void {
    this.#links.set(keyOf(project, config.name), { project, config, opened });
  }

  follow(process: ManagedProcess): void {
    const { spec } = process;
    for (const [key, { project, config, opened }] of this.#links) {
      if (project !== spec.project || config.script !== spec.id) continue;
      const openAt = async (target: string | undefined): Promise<void> => {
        if (target && this.#links.has(key)) opened(await this.#open(project, config, target));
      };
      const warn = (error: unknown): void => logWarning(`Proxy ${config.name} did not start`, error);
      this.#inTurn(async () => openAt(await printedTarget(process, config))).catch(warn);
      if (!config.fallbackPort || this.#watched.get(key) === process) continue;
      this.#watched.set(key, process);
      waitForTarget(process, config, Infinity)
        .then((target) => this.#inTurn(async () => openAt((await printedTarget(process, config)) ?? target)))
        .catch(warn);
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
    return this.#inTurn(() => this.#open(project, config, target));
  }

  #inTurn<Result>(change: () => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(change);
    this.#queue = result.catch(() => {});
    return result;
  }

  async #open(project: string, config: ProxyConfig, target_url: string): Promise<Opened> {
    const { name: id, listenPort, bind, maxLogSize, publicUrl, skipTlsVerify } = config;
    const old = this.proxies.get(project, id);
    const settings = {
      port: listenPort,
      bind_address: bind,
      max_log_size: maxLogSize,
      public_url: publicUrl,
      skip_tls_verify: skipTlsVerify,
    };
    const wanted = Object.entries(settings).filter(([, value]) => value !== undefined);
    const request = { ...old?.options, project, id, target_url, ...Object.fromEntries(wanted) };
    if (old && Bun.deepEquals(completeOptions(request), old.options)) return { proxy: old, started: false };
    if (old) {
      // Open tabs keep working if it keeps its port.
      request.port ||= old.port;
      this.#moving = true;
      await this.proxies.stop(project, id, { keepsLog: true }).finally(() => {
        this.#moving = false;
      });
    }
    return { proxy: await this.proxies.start(request), started: !old };
  }
}

function keyOf(project: string, id: string): string {
  return `${project}\0${id}`;
}
