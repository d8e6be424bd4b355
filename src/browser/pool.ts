import type { ShutdownMode } from "../platform/shutdown.ts";
import type { Caller } from "../protocol/call.ts";
import { reach, startNavigation } from "./chromium/navigation.ts";
import type { ManagedTab } from "./chromium/tab.ts";
import { Workspace, type WorkspaceParts } from "./workspace.ts";

const LOAD_MS = 15_000;

/** Each project's managed browser. */
export class BrowserPool {
  readonly #workspaces = new Map<string, Workspace>();

  constructor(private readonly parts: WorkspaceParts) {}

  workspace(project: string): Workspace {
    const workspace = this.#workspaces.get(project) ?? new Workspace(project, this.parts);
    this.#workspaces.set(project, workspace);
    return workspace;
  }

  /** Opens `url` in the project's managed browser, and returns once it has loaded. A page in use is left as it is. */
  async open(caller: Caller, url: string): Promise<void> {
    const workspace = this.workspace(caller.project);
    const current = await workspace.openTab(caller.env);
    const tab = current.url === "about:blank" ? current : await (await workspace.start(caller.env)).newTab();
    await load(tab, url, LOAD_MS);
  }

  /** A throw-away tab with the project's cookies. It is not listed, and records nothing unless `recorded`. */
  async withScratchPage<Result>(
    caller: Caller,
    work: (tab: ManagedTab) => Promise<Result>,
    { recorded = false }: { recorded?: boolean } = {},
  ): Promise<Result> {
    const browser = await this.workspace(caller.project).start(caller.env);
    const tab = await browser.scratchTab(recorded);
    try {
      return await work(tab);
    } finally {
      await browser.closeTab(tab);
    }
  }

  async stopAll(mode: ShutdownMode): Promise<void> {
    await Promise.all([...this.#workspaces.values()].map((workspace) => workspace.stop(mode)));
  }
}

/** Loads `url` and waits for the requests that it starts, for at most `ms` each. */
export async function load(tab: ManagedTab, url: string, ms: number): Promise<void> {
  const settle = await tab.begin({ action: "navigate", url });
  await startNavigation(tab, url, ms);
  await reach(tab, "load", ms);
  await settle(ms, ms);
}
