import type { DaemonMessage, PageMessage, PageState } from "../../protocol/channel.ts";
import { messageOf } from "../../protocol/failure.ts";
import { maskUrl } from "../../protocol/secrets.ts";
import type { EventLog } from "../../timeline/event-log.ts";
import type { SocketPeer } from "../site.ts";
import { parseMessage, vitalsSchema } from "./messages.ts";
import { PageClock } from "./page-clock.ts";
import { redactEvent } from "./redact-event.ts";
import type { LateResult, Link, Tab } from "./tab.ts";
import { Tabs } from "./tabs.ts";

export const MAX_MESSAGE_LENGTH = 16 * 1024 * 1024;
/** What one tab may send in a second. The core stays far below it. */
const RATE = { messages: 500, length: 3 * MAX_MESSAGE_LENGTH };
const MAX_SOCKETS = 200;

export interface ChannelHooks {
  nextTabId(): string;
  connected(tab: Tab): void;
  request(tab: Tab, name: string, payload: unknown): unknown;
  lateResult(tab: Tab, late: LateResult): void;
}

/** The daemon's end of one proxy's page channel. */
export class Channel {
  readonly tabs: Tabs;
  /** The code of each `exec` under way, by its unguessable file name. */
  readonly modules = new Map<string, string>();
  #sockets = 0;

  constructor(
    private readonly log: EventLog,
    private readonly redact: boolean,
    private readonly hooks: ChannelHooks,
  ) {
    this.tabs = new Tabs(hooks.nextTabId, { log, modules: this.modules, lateResult: hooks.lateResult });
  }

  /** Serves one socket, which has passed the origin and token checks. */
  accept(): SocketPeer {
    let link: Link | undefined;
    let tab: Tab | undefined;
    const clock = new PageClock();
    let used = { second: 0, messages: 0, length: 0 };
    const refuse = (code: number, reason: string): void => {
      this.log.record("diagnostic", {
        severity: "warning",
        category: "Page channel closed",
        message: reason,
      });
      link?.close(code, reason);
      tab?.detach(link);
      link = undefined;
    };
    return {
      open: (socket) => {
        link = {
          send: (message) => socket.send(JSON.stringify(message)),
          close: (code, why) => socket.close(code, why),
        };
        if (++this.#sockets > MAX_SOCKETS)
          refuse(1013, `More than ${MAX_SOCKETS} tabs are open. Close some.`);
      },
      message: (data) => {
        if (!link) return;
        const second = Math.floor(performance.now() / 1000);
        if (second !== used.second) used = { second, messages: 0, length: 0 };
        used.length += data.length;
        if (data.length > MAX_MESSAGE_LENGTH)
          return refuse(1009, "A page sent a message over the limit of 16 MB.");
        if (++used.messages > RATE.messages || used.length > RATE.length) {
          return refuse(1008, `A page sent more than ${RATE.messages} messages or 48 MB in a second.`);
        }
        const message = parseMessage(data.toString());
        if (message?.type === "hello") tab ??= this.#welcome(message, link);
        else if (message && tab) this.#receive(message, tab, link, clock);
      },
      close: () => {
        this.#sockets--;
        tab?.detach(link);
      },
    };
  }

  #welcome({ key, managed, state }: PageMessage & { type: "hello" }, link: Link): Tab {
    const tab = this.tabs.forKey(key);
    tab.attach(link, managed, this.#masked(state));
    this.hooks.connected(tab);
    return tab;
  }

  #receive(message: Exclude<PageMessage, { type: "hello" }>, tab: Tab, link: Link, clock: PageClock): void {
    if (message.type === "state") tab.update(this.#masked(message.state));
    else if (message.type === "answer") tab.settle(message);
    else if (message.type === "request") void this.#serve(message, tab).then(link.send);
    else this.#record(message, tab, clock);
  }

  #record({ now, events }: PageMessage & { type: "events" }, tab: Tab, clock: PageClock): void {
    const onOurClock = clock.read(now);
    for (const event of events) {
      if (this.redact) redactEvent(event);
      if (event.type === "trace") event.data.triggered_at &&= onOurClock(event.data.triggered_at);
      tab.note(
        this.log.record(event.type, event.data, {
          url: event.url,
          tab: tab.id,
          time: onOurClock(event.time),
        }),
      );
    }
  }

  async #serve({ id, name, payload }: PageMessage & { type: "request" }, tab: Tab): Promise<DaemonMessage> {
    try {
      if (name !== "vitals")
        return { type: "answer", id, value: await this.hooks.request(tab, name, payload) };
      Object.assign(tab.performance?.vitals ?? {}, vitalsSchema.parse(payload));
      return { type: "answer", id };
    } catch (error) {
      return { type: "answer", id, error: messageOf(error) };
    }
  }

  #masked(state: PageState): PageState {
    return this.redact ? { ...state, url: maskUrl(state.url) } : state;
  }
}
