import type { CDPSession } from "puppeteer-core";
import type { EventData, HttpData, InteractionData } from "../../protocol/events.ts";
import { maskBody, maskHeaders, maskUrl } from "../../protocol/secrets.ts";
import type { ProxyManager } from "../../proxy/manager.ts";
import type { EventLog } from "../../timeline/event-log.ts";
import type { Deed } from "../surface.ts";
import { formatStack, fromConsole, fromException } from "./page-errors.ts";
import type { PageRequest } from "./traffic.ts";

const MAX_TEXT = 10 * 1024;
const BODY_WAIT_MS = 1000;

/** Puts a managed tab's faults on the timeline, each once: what a proxy has seen is left to the proxy. */
export class Recorder {
  readonly #reading = new Set<Promise<unknown>>();

  constructor(
    private readonly proxies: ProxyManager,
    private readonly log: EventLog,
    private readonly tab: { id: string; key: string; url: string },
  ) {}

  watch(session: CDPSession): void {
    session.on("Runtime.exceptionThrown", ({ exceptionDetails }) =>
      this.#record("error", fromException(exceptionDetails)),
    );
    session.on("Runtime.consoleAPICalled", (call) => {
      if (call.type === "error" || call.type === "assert") this.#record("error", fromConsole(call));
    });
  }

  /** Where no injected script sees the input, it is also recorded as the interactions that `replay` repeats. */
  acting(deed: Deed): void {
    this.#record("action", { action: deed.action, target: deed.target }, deed.url);
    if (!this.#proxyOf(this.tab.url))
      for (const step of interactionsOf(deed)) this.#record("interaction", step);
  }

  #record<Type extends "error" | "action" | "interaction">(
    type: Type,
    data: EventData[Type],
    url: string = this.tab.url,
  ): void {
    const proxy = this.#proxyOf(url);
    const tab = proxy?.tabs.idFor(this.tab.key) ?? this.tab.id;
    (proxy?.log ?? this.log).record(type, data, { url: maskUrl(url), tab });
  }

  /** On a proxied page the injected script tells of this. It too dates a load from its start. */
  loaded(time: number): void {
    if (!this.#proxyOf(this.tab.url)) {
      this.log.record("refresh", { cause: "load" }, { url: maskUrl(this.tab.url), tab: this.tab.id, time });
    }
  }

  answered({ sent, response }: PageRequest): void {
    const stack = (response?.status ?? 0) >= 400 && formatStack(sent.initiator.stack);
    if (stack) this.#proxyOf(sent.request.url)?.noteCaller(sent.request.method, sent.request.url, stack);
  }

  ended(request: PageRequest): void {
    const { sent, response, error } = request;
    if (!((response?.status ?? 0) >= 400 || error) || !/^http/.test(sent.request.url)) return;
    if (response && this.#proxyOf(sent.request.url)) return;
    // The event takes its place now, ahead of the errors that it causes; its body follows.
    const data = toHttpData(request);
    this.log.record("http", data, {
      url: maskUrl(sent.request.url),
      tab: this.tab.id,
      time: request.startedAt,
    });
    const reading = Promise.race([bodyOf(request), Bun.sleep(BODY_WAIT_MS).then(() => "")]).then((text) => {
      data.response_body = maskBody(text.slice(0, MAX_TEXT), response?.mimeType);
      this.#reading.delete(reading);
    });
    this.#reading.add(reading);
  }

  /** Resolves once the bodies of the failed requests so far are on the timeline. */
  async flush(): Promise<void> {
    await Promise.all(this.#reading);
  }

  #proxyOf(url: string): ReturnType<ProxyManager["serving"]> {
    const proxy = this.proxies.serving(url);
    return proxy?.project === this.log.source.project ? proxy : undefined;
  }
}

function bodyOf({ session, id: requestId }: PageRequest): Promise<string> {
  return session
    .send("Network.getResponseBody", { requestId })
    .then(({ body, base64Encoded }) => (base64Encoded ? "" : body))
    .catch(async () => {
      // To Chromium, one that the page has not read is still on its way.
      const { bufferedData } = await session.send("Network.streamResourceContent", { requestId });
      return Buffer.from(bufferedData, "base64").toString();
    })
    .catch(() => "");
}

function interactionsOf({ action, target: control, value, masked, key }: Deed): InteractionData[] {
  const step = { target: { selector: "", tag: action === "select" ? "select" : "" }, control };
  const keys: InteractionData[] = key ? [{ ...step, event_type: "keydown", key }] : [];
  if (action === "type" || action === "select")
    return [{ ...step, event_type: "input", value, masked }, ...keys];
  if (action === "dblclick" || action === "contextmenu") return [{ ...step, event_type: action }];
  return /click|check/.test(action) ? [{ ...step, event_type: "click" }] : keys;
}

function toHttpData({ sent, response, error, startedAt }: PageRequest): HttpData {
  const lowerCased = (headers: Record<string, string> = {}): Record<string, string> =>
    maskHeaders(
      Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])),
    );
  const request_headers = lowerCased(sent.request.headers);
  return {
    method: sent.request.method,
    request_headers,
    request_body: maskBody(sent.request.postData?.slice(0, MAX_TEXT) ?? "", request_headers["content-type"]),
    status_code: response?.status ?? 0,
    response_headers: lowerCased(response?.headers),
    response_body: "",
    duration_ms: Date.now() - startedAt,
    error: (response?.status ?? 0) >= 400 ? undefined : error,
    stack: formatStack(sent.initiator.stack),
  };
}
