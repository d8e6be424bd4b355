import { join } from "node:path";
import type { Browser, CDPSession, Protocol } from "puppeteer-core";
import { makeFolder } from "../../platform/paths.ts";
import type { ShutdownMode } from "../../platform/shutdown.ts";
import { Failure, unknownId } from "../../protocol/failure.ts";
import { Conditions } from "../conditions.ts";
import { type LaunchRequest, openBrowser } from "./launch.ts";
import type { Recorder } from "./recorder.ts";
import { DEFAULT_SCREEN, ManagedTab } from "./tab.ts";

const MAX_TABS = 30;
const ATTACH_MS = 15_000;
const CLOSE_MS = 3000;

export interface BrowserParts {
  nextTabId(): string;
  recorderFor(tab: ManagedTab): Recorder;
  downloads: string;
}

/** One running Chromium and its tabs. In one that agnt only attached to, the user's tabs are left alone until asked for. */
export class ManagedBrowser {
  readonly #tabs = new Map<string, ManagedTab>();
  readonly #scratch = new Set<ManagedTab>();
  /** The tabs that agnt has worked in, the current one last. */
  #visited: ManagedTab[] = [];
  readonly #conditions = new Conditions();

  private constructor(
    private readonly browser: Browser,
    private readonly root: CDPSession,
    readonly headed: boolean,
    private readonly parts: BrowserParts,
  ) {
    root.on("Target.attachedToTarget", (event) => this.#attached(event));
    root.on("Target.detachedFromTarget", ({ targetId }) => this.#forget(this.#tabs.get(targetId ?? "")));
    root.on("Browser.downloadWillBegin", ({ guid, suggestedFilename }) => {
      this.current?.state.downloads.push(
        `${JSON.stringify(suggestedFilename.slice(0, 100))} to ${join(parts.downloads, guid)}`,
      );
    });
    browser.on("disconnected", () => {
      for (const tab of this.#tabs.values()) this.#forget(tab);
    });
  }

  static async start(request: LaunchRequest, parts: BrowserParts): Promise<ManagedBrowser> {
    const browser = await openBrowser(request);
    const root = await browser.target().createCDPSession();
    const managed = new ManagedBrowser(browser, root, request.headed, parts);
    const pages = {
      autoAttach: true,
      waitForDebuggerOnStart: true,
      flatten: true,
      filter: [{ type: "page" }],
    };
    await root.send("Target.setAutoAttach", pages);
    if (managed.attached) return managed;
    makeFolder(parts.downloads);
    await root.send("Browser.setDownloadBehavior", {
      behavior: "allowAndName",
      downloadPath: parts.downloads,
      eventsEnabled: true,
    });
    await managed.#conditions.until(() => managed.tabs[0], ATTACH_MS);
    if (managed.tabs[0]) await managed.switchTo(managed.tabs[0]);
    return managed;
  }

  get attached(): boolean {
    return this.browser.process() === null;
  }

  get pid(): number | undefined {
    return this.browser.process()?.pid;
  }

  get running(): boolean {
    return this.browser.connected;
  }

  get tabs(): ManagedTab[] {
    return [...this.#tabs.values()].filter((tab) => !this.#scratch.has(tab));
  }

  get current(): ManagedTab | undefined {
    return this.#visited.at(-1);
  }

  version(): Promise<string> {
    return this.browser.version();
  }

  find(id: string): ManagedTab {
    const tab = this.tabs.find((candidate) => candidate.id === id);
    if (tab) return tab;
    throw unknownId(
      "tab",
      id,
      this.tabs.map((known) => known.id),
      "Call navigate.",
    );
  }

  /** Asks the browser and not the page, so that a hung page is listed too. */
  async describe(tab: ManagedTab): Promise<{ id: string; url: string; title: string; current: boolean }> {
    const { targetInfo } = await this.root.send("Target.getTargetInfo", { targetId: tab.targetId });
    return { id: tab.id, url: targetInfo.url, title: targetInfo.title, current: tab === this.current };
  }

  async adopt(tab: ManagedTab): Promise<ManagedTab> {
    tab.recorder ??= this.parts.recorderFor(tab);
    const prepared = tab.prepare(this.attached || this.headed ? undefined : DEFAULT_SCREEN);
    await tab.state.until(() => tab.state.interrupted, ATTACH_MS, prepared);
    return tab;
  }

  async switchTo(tab: ManagedTab): Promise<ManagedTab> {
    this.#visited = [...this.#visited.filter((other) => other !== tab), tab];
    await this.root.send("Target.activateTarget", { targetId: tab.targetId });
    return this.adopt(tab);
  }

  async newTab(): Promise<ManagedTab> {
    if (this.#visited.length >= MAX_TABS)
      throw new Failure(`${MAX_TABS} tabs are the limit. Close one with tab_close.`);
    const tab = await this.switchTo(await this.#create());
    if (!this.headed) await tab.resize(DEFAULT_SCREEN);
    return tab;
  }

  /** A tab that is never listed or current. Only with `recorded` do its errors reach the timeline. */
  async scratchTab(recorded: boolean): Promise<ManagedTab> {
    const tab = await this.#create();
    this.#scratch.add(tab);
    if (recorded) tab.recorder = this.parts.recorderFor(tab);
    await tab.prepare(DEFAULT_SCREEN);
    return tab;
  }

  async closeTab(tab: ManagedTab): Promise<void> {
    await this.root.send("Target.closeTarget", { targetId: tab.targetId }).catch(() => {});
    this.#forget(tab);
  }

  /** Closing rather than killing lets it write its cookies. One that agnt attached to goes on running. */
  async stop(mode: ShutdownMode): Promise<void> {
    if (this.attached) return this.browser.disconnect();
    const kill = (): unknown => this.browser.process()?.kill("SIGKILL");
    const timer = setTimeout(kill, mode === "graceful" ? CLOSE_MS : 0);
    await this.browser.close().catch(kill);
    clearTimeout(timer);
  }

  /** A window of its own keeps a tab drawing while another is in front. */
  async #create(): Promise<ManagedTab> {
    const newWindow = !this.attached && !this.headed ? true : undefined;
    const { targetId } = await this.root.send("Target.createTarget", { url: "about:blank", newWindow });
    await this.#conditions.until(() => this.#tabs.has(targetId), ATTACH_MS);
    const tab = this.#tabs.get(targetId);
    if (!tab) throw new Failure("The browser did not open a tab. Call stop, and try again.");
    return tab;
  }

  #attached({ sessionId, targetInfo }: Protocol.Target.AttachedToTargetEvent): void {
    const session = this.root.connection()?.session(sessionId);
    if (!session) return;
    const tab = new ManagedTab(this.parts.nextTabId(), session, targetInfo.targetId);
    tab.state.url = targetInfo.url || tab.url;
    this.#tabs.set(tab.targetId, tab);
    const opener = this.#tabs.get(targetInfo.openerId ?? "");
    if (opener && this.#scratch.has(opener)) void this.closeTab(tab);
    else if (opener?.recorder) {
      opener.state.opened.push(tab.id);
      void this.adopt(tab);
    } else session.send("Runtime.runIfWaitingForDebugger").catch(() => {});
    this.#conditions.changed();
  }

  #forget(tab: ManagedTab | undefined): void {
    if (!tab) return;
    this.#tabs.delete(tab.targetId);
    this.#scratch.delete(tab);
    this.#visited = this.#visited.filter((other) => other !== tab);
    tab.state.set({ ended: "closed", dialog: undefined });
  }
}
