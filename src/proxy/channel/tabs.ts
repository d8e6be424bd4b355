import { unknownId } from "../../protocol/failure.ts";
import { Tab, type TabParts } from "./tab.ts";

const MAX_TABS = 100;

/** The tabs that have opened one proxy. Past the limit, those that were closed longest ago are forgotten. */
export class Tabs {
  readonly #byKey = new Map<string, Tab>();

  constructor(
    private readonly nextId: () => string,
    private readonly parts: TabParts,
  ) {}

  /** Those that have connected at least once. */
  all(): Tab[] {
    return [...this.#byKey.values()].filter((tab) => tab.url !== "");
  }

  connected(): Tab[] {
    return this.all().filter((tab) => tab.connected);
  }

  /** The user's most recently focused tab, else the managed browser's. */
  focused(): Tab | undefined {
    return this.connected().sort(
      (a, b) => Number(a.managed) - Number(b.managed) || b.focusedAt - a.focusedAt,
    )[0];
  }

  find(id: string): Tab {
    const found = this.all().find((tab) => tab.id === id);
    if (found) return found;
    throw unknownId(
      "tab",
      id,
      this.all().map((tab) => tab.id),
      "Open the proxy's URL in a browser.",
    );
  }

  /** `key` is what a tab calls itself, across all its documents. */
  forKey(key: string): Tab {
    let tab = this.#byKey.get(key);
    if (!tab) {
      if (this.#byKey.size >= MAX_TABS) this.#forgetOne();
      tab = new Tab(this.nextId(), this.parts);
      this.#byKey.set(key, tab);
    }
    return tab;
  }

  idFor(key: string): string {
    return this.forKey(key).id;
  }

  /** Forgets the closed tabs, and what the open ones have done so far. */
  clear(): void {
    for (const [key, tab] of this.#byKey) {
      if (tab.connected) tab.forgetHistory();
      else this.#byKey.delete(key);
    }
  }

  #forgetOne(): void {
    const [oldest] = [...this.#byKey].sort(
      ([, a], [, b]) => Number(a.connected) - Number(b.connected) || a.lastActivity - b.lastActivity,
    );
    if (oldest) this.#byKey.delete(oldest[0]);
  }
}
