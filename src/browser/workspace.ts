import { join } from "node:path";
import type { ErrorFeed } from "../errors/feed.ts";
import type { Captures } from "../platform/captures.ts";
import { fileNameFor, type Paths } from "../platform/paths.ts";
import type { ShutdownMode } from "../platform/shutdown.ts";
import { Failure } from "../protocol/failure.ts";
import type { ProxyManager } from "../proxy/manager.ts";
import type { Timeline } from "../timeline/timeline.ts";
import { requireDisplay } from "./chromium/launch.ts";
import { ManagedBrowser } from "./chromium/managed-browser.ts";
import { reach, startNavigation, startReload } from "./chromium/navigation.ts";
import { Recorder } from "./chromium/recorder.ts";
import type { ManagedTab } from "./chromium/tab.ts";
import { Turns } from "./conditions.ts";
import { Refs } from "./refs.ts";
import { Observations } from "./seeing/captures.ts";
import type { Surface } from "./surface.ts";
import { UserTab } from "./user-tab.ts";

const IDLE_MS = 30 * 60_000;
const REOPEN_MS = 15_000;

export interface WorkspaceParts {
  paths: Paths;
  captures: Captures;
  timeline: Timeline;
  proxies: ProxyManager;
  errors: ErrorFeed;
}

type Environment = Record<string, string | undefined>;

/** One project's managed browser, with the refs and captures that outlive it. */
export class Workspace {
  readonly refs = new Refs();
  readonly observations = new Observations();
  readonly files: Captures;
  readonly timeline: Timeline;
  readonly errors: ErrorFeed;
  readonly #lifecycle = new Turns();
  readonly #userTabs = new WeakMap<object, UserTab>();
  #browser?: ManagedBrowser;
  #lastTab?: ManagedTab;
  #idle?: Timer;
  #tabCount = 0;

  constructor(
    readonly project: string,
    private readonly parts: WorkspaceParts,
  ) {
    ({ captures: this.files, timeline: this.timeline, errors: this.errors } = parts);
  }

  /** The browser, if it runs. */
  get running(): ManagedBrowser | undefined {
    return this.#browser?.running ? this.#browser : undefined;
  }

  get profile(): string {
    return join(this.parts.paths.home, "profiles", fileNameFor(this.project));
  }

  /** The browser, started if need be. The caller's settings come before the daemon's. */
  start(env: Environment, headed?: boolean): Promise<ManagedBrowser> {
    return this.#lifecycle.take(async () => {
      this.#touch();
      const { running } = this;
      if (running && (headed === undefined || headed === running.headed || running.attached)) return running;
      const { proxies, timeline, paths } = this.parts;
      const log = timeline.open({ project: this.project, kind: "browser", id: "managed" });
      // A caller that names a program means it, even where the daemon was given a browser to attach to.
      const settings = { ...Bun.env, ...(env.AGNT_CHROME && { AGNT_CDP_URL: undefined }), ...env };
      if (headed) requireDisplay(settings);
      await this.#browser?.stop("graceful");
      this.#browser = await ManagedBrowser.start(
        { env: settings, profile: this.profile, headed: headed ?? this.#browser?.headed ?? false },
        {
          nextTabId: () => `t${++this.#tabCount}`,
          recorderFor: (tab) => new Recorder(proxies, log, tab),
          downloads: paths.captures,
        },
      );
      return this.#browser;
    });
  }

  async stop(mode: ShutdownMode): Promise<boolean> {
    const stopNow = async (): Promise<boolean> => {
      clearTimeout(this.#idle);
      const { running } = this;
      await this.#browser?.stop(mode);
      [this.#browser, this.#lastTab] = [undefined, undefined];
      return running !== undefined;
    };
    return mode === "aggressive" ? stopNow() : this.#lifecycle.take(stopNow);
  }

  /** The current tab, in a browser and a tab that are opened if there is none. */
  async openTab(env: Environment): Promise<ManagedTab> {
    const browser = await this.start(env);
    this.#lastTab = await this.#lifecycle.take(async () => browser.current ?? browser.newTab());
    return this.#lastTab;
  }

  /** The tab `id`, or the current one. A browser or a tab that has crashed comes back, on the page that it showed. */
  async tab(env: Environment, id: string | undefined): Promise<Surface> {
    if (id?.startsWith("page-")) return this.#userTab(id);
    const lost = this.#browser && !this.running ? this.#lastTab : undefined;
    if (lost) {
      const tab = await this.openTab(env);
      if (lost.screen) await tab.resize(lost.screen);
      await startNavigation(tab, lost.url, REOPEN_MS);
      await reach(tab, "load", REOPEN_MS);
    }
    const browser = this.running;
    const tab = id === undefined ? browser?.current : browser?.find(id);
    if (!browser || !tab) throw new Failure("No page is open. Call navigate with a url first.");
    this.#touch();
    this.#lastTab = browser.current;
    if (tab.state.ended === "crashed") {
      await startReload(tab);
      await reach(tab, "load", REOPEN_MS);
    }
    return browser.adopt(tab);
  }

  #userTab(id: string): Surface {
    const { proxies } = this.parts;
    const tab = proxies.findTab(this.project, id);
    const proxy = proxies.list(this.project).find(({ tabs }) => tabs.all().includes(tab));
    // A tab of the managed browser has such an id too, once it shows a proxied page.
    const managed = tab.managed && this.running?.tabs.find(({ key }) => proxy?.tabs.idFor(key) === id);
    if (managed) return managed;
    const surface = this.#userTabs.get(tab) ?? new UserTab(tab, proxy?.log);
    this.#userTabs.set(tab, surface);
    return surface;
  }

  /** A window that a person may be using is not closed for being idle. */
  #touch(): void {
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => this.#browser?.headed || this.stop("graceful"), IDLE_MS).unref();
  }
}
