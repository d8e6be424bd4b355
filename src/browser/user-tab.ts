import type { Box, Engine, EngineAnswer, Verdict } from "../protocol/page-engine.ts";
import type { Tab } from "../proxy/channel/tab.ts";
import type { EventLog } from "../timeline/event-log.ts";
import { Turns } from "./conditions.ts";
import { DocumentGone, Realm } from "./realm.ts";
import type { Aimed, ClickKind, Deed, Settle, Surface, Target } from "./surface.ts";

const CALL = { timeoutMs: 10_000 };
const LEFT = /navigated or closed/;
const RECONNECT_POLL_MS = 25;

/** A document of the user's tab: its top one, or that of a frame of the same origin. */
class ChannelRealm extends Realm {
  readonly #children = new Map<string, ChannelRealm>();

  constructor(
    private readonly tab: Tab,
    readonly document: string,
    owner?: Realm["owner"],
  ) {
    super(tab.id, owner);
  }

  protected invoke(method: keyof Engine, args: unknown[]): Promise<EngineAnswer | null> {
    return callChunk(this.tab, "invoke", this.document, method, args);
  }

  async child(frame: number): Promise<Realm | undefined> {
    const document = await callChunk<string | null>(this.tab, "openFrame", this.document, frame);
    if (!document) return undefined;
    const child =
      this.#children.get(document) ?? new ChannelRealm(this.tab, document, { realm: this, frame });
    this.#children.set(document, child);
    return child;
  }

  /** Without a debugger there is nothing to add. */
  async refresh(): Promise<void> {}
}

function callChunk<Result>(tab: Tab, name: string, ...args: unknown[]): Promise<Result> {
  return tab.call<Result>("engine", name, args, CALL).catch((error) => {
    throw LEFT.test(error.message) ? new DocumentGone() : error;
  });
}

/** The user's own tab, in any browser, reached through the proxy's channel. */
export class UserTab implements Surface {
  readonly synthetic = true;
  readonly turns = new Turns();
  #top?: ChannelRealm;

  constructor(
    private readonly tab: Tab,
    private readonly log: EventLog | undefined,
  ) {}

  get id(): string {
    return this.tab.id;
  }

  get url(): string {
    return this.tab.url;
  }

  async top(): Promise<Realm> {
    const document = await callChunk<string>(this.tab, "open");
    if (this.#top?.document !== document) this.#top = new ChannelRealm(this.tab, document);
    return this.#top;
  }

  async begin({ action, target }: Deed): Promise<Settle> {
    this.log?.record("action", { action, target }, { url: this.url, tab: this.id });
    await callChunk(this.tab, "watch");
    return async (boundMs, navigationMs) => {
      const started = Date.now();
      let deadline = started + boundMs;
      for (;;) {
        const left = Math.max(0, deadline - Date.now());
        const unfinished = await this.tab
          .call<string[]>("engine", "settle", [left], { timeoutMs: left + 2000 })
          .catch(() => undefined);
        if (unfinished || left === 0) {
          await this.tab.flush(1000);
          return { opened: [], downloads: [], unfinished: unfinished ?? ["the page"], leaving: !unfinished };
        }
        // Its next document has not connected yet.
        deadline = Math.max(deadline, started + navigationMs);
        await Bun.sleep(RECONNECT_POLL_MS);
      }
    };
  }

  async click({ realm, handle }: Aimed, kind: ClickKind, ready: () => Promise<void>): Promise<Verdict> {
    await ready();
    return realm.call("syntheticClick", handle, kind).then(passed, passedIfLeft);
  }

  type({ realm, handle }: Target, text: string, submit: boolean): Promise<Verdict> {
    return realm.call("syntheticType", handle, text, submit).then(passed, passedIfLeft);
  }

  evaluate(code: string, timeoutMs: number): Promise<unknown> {
    return this.tab.evaluate(code, { timeoutMs });
  }

  async photograph(clip: Box, scale: number): Promise<Uint8Array> {
    return Buffer.from(await this.tab.call<string>("capture", "photograph", [clip, scale]), "base64");
  }
}

function passed(): Verdict {
  return { outcome: "passed" };
}

/** Input that loads another page may cut off its own answer. */
function passedIfLeft(error: unknown): Verdict {
  if (error instanceof DocumentGone) return passed();
  throw error;
}
