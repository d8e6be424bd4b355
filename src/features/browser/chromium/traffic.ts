import type { CDPSession, Protocol } from "puppeteer-core";
import { browserLog, claim, corsHint } from "../../../core/tabs/page-events.ts";
import type { Tab } from "../../../core/tabs/tab.ts";
import { isData } from "../../../core/timeline/body-sample.ts";
import type { Cause } from "../../../core/timeline/events.ts";
import { Exchange } from "../../../core/timeline/exchange.ts";
import type { MockMark, Resource } from "../../../core/timeline/kinds/network.ts";
import type { Emulator } from "./emulator.ts";
import { formatStack } from "./recorder.ts";
import type { Instrument, TabState } from "./tab-state.ts";

const MAX_PENDING = 2000;
const MAX_HINTS = 200;
/** The debugger tells of a request straight after the page has, or never. */
const HINT_MS = 2000;
const LULL_MS = 100;
const BODY_WAIT_MS = 1000;
const BUFFERS = { maxTotalBufferSize: 16 << 20, maxResourceBufferSize: 2 << 20 };
const PROXY_TAG = /agnt;desc=([\w.]+)/;
const RESOURCES: Partial<Record<Protocol.Network.ResourceType, Resource>> = {
  Document: "document",
  XHR: "data",
  Fetch: "data",
  Ping: "data",
  Script: "code",
  Stylesheet: "code",
};

type Headers = Record<string, string>;

interface PageRequest {
  session: CDPSession;
  sent: Protocol.Network.RequestWillBeSentEvent;
  resource: Resource;
  cause: Cause & { page: string };
  /** The page's id for it. */
  id?: string;
  startedAt: number;
  /** By the network's clock. The page tells of the end later when it is busy, or leaves the body unread. */
  ms?: number;
  response?: Protocol.Network.Response;
  /** The request's record, unless it is a file that arrived. A proxy fills its own. */
  exchange?: Exchange;
  /** Bytes of the response's body so far. */
  received: number;
}

/** A managed tab's requests, in all its frames and workers. Each goes on the record once, here or at its proxy. */
export class Traffic implements Instrument {
  readonly #pending = new Map<string, PageRequest>();
  /** What the network layer adds to a request. It may tell of that before or after the page does. */
  readonly #credentials = new Map<string, Headers>();
  /** A mock may take a request before the browser tells of it. */
  readonly #mocks = new Map<string, { mark: MockMark; body?: string }>();
  readonly #reading = new Set<Promise<unknown>>();
  #hints: { request: string; id: string; cause: Cause; at: number }[] = [];

  constructor(
    private readonly tab: Tab & { state: TabState; targetId: string; emulator: Emulator },
    private readonly onScript: (url: string) => void,
    private readonly targetOf: (url: string) => string | undefined,
  ) {}

  attach(session: CDPSession): Promise<unknown> {
    session.on("Network.requestWillBeSent", (sent) => this.#sent(session, sent));
    session.on("Network.requestWillBeSentExtraInfo", ({ requestId, headers }) => {
      const { cookie, authorization } = lowerCased(headers);
      this.#credentials.set(requestId, {
        ...(cookie && { cookie }),
        ...(authorization && { authorization }),
      });
      if (this.#credentials.size > MAX_PENDING)
        this.#credentials.delete(this.#credentials.keys().next().value as string);
    });
    session.on("Network.responseReceived", ({ requestId, response }) => {
      const request = this.#pending.get(requestId);
      if (request) this.#answered(request, response);
    });
    session.on("Network.dataReceived", ({ requestId, dataLength, data }) => {
      const request = this.#pending.get(requestId);
      if (!request) return;
      request.received += dataLength;
      if (data) request.exchange?.received.add(Buffer.from(data, "base64"));
      this.#endIfUnread(request);
    });
    session.on("Network.loadingFinished", ({ requestId, timestamp }) => {
      const request = this.#pending.get(requestId);
      if (request) request.ms = Math.max(0, Math.round((timestamp - request.sent.timestamp) * 1000));
      this.#end(requestId);
    });
    session.on("Network.loadingFailed", ({ requestId, canceled, errorText, corsErrorStatus }) => {
      if (corsErrorStatus && this.#isLookAhead(requestId)) return this.#forget(requestId);
      const cors = corsErrorStatus && this.#describeCors(requestId, corsErrorStatus.corsError);
      this.#end(requestId, canceled ? undefined : (cors ?? errorText));
    });
    return session.send("Network.enable", BUFFERS);
  }

  /** The page is about to make this request, for this cause. */
  expect(method: string, url: string, id: string, cause: Cause): void {
    const at = Date.now();
    const recent = this.#hints.filter((hint) => hint.at > at - HINT_MS).slice(1 - MAX_HINTS);
    this.#hints = [...recent, { request: `${method} ${url}`, id, cause, at }];
  }

  noteMock(requestId: string, mark: MockMark, body?: string): void {
    this.#mocks.set(requestId, { mark, body });
    if (this.#mocks.size > MAX_PENDING) this.#mocks.delete(this.#mocks.keys().next().value as string);
  }

  /** The step's requests that are unfinished. Images and streams change nothing that its reply should wait for. */
  unfinished(step: string): string[] {
    return [...this.#pending].flatMap(([id, { cause, resource, response, sent }]) => {
      const { request, type, loaderId } = sent;
      const rule = this.#mocks.get(id)?.mark.rule;
      // A shared worker's script is answered where no tab hears it, and looks like any worker's.
      const isWorkerScript = type === "Script" && !loaderId;
      return cause.step === step && resource !== "media" && !isStream(response) && !isWorkerScript
        ? `${request.method} ${URL.parse(request.url)?.pathname}${rule ? ` (mocked by ${rule})` : ""}`
        : [];
    });
  }

  /** A document that is replaced leaves its requests without an end. */
  forgetDocumentsBefore(loaderId: string): void {
    for (const [id, { sent }] of this.#pending) if (sent.loaderId !== loaderId) this.#end(id);
  }

  /** Resolves once the bodies of the requests so far are on the timeline. */
  async flush(): Promise<void> {
    await Promise.all(this.#reading);
  }

  #sent(session: CDPSession, sent: Protocol.Network.RequestWillBeSentEvent): void {
    const { requestId, request, redirectResponse, type = "Other" } = sent;
    const before = this.#pending.get(requestId);
    this.#pending.delete(requestId);
    const isOurs = request.url.includes("/__devtool_");
    if (before && redirectResponse) {
      const hop = { ...before, response: redirectResponse };
      this.#record({ ...hop, id: isOurs ? before.id : undefined });
      // A proxy fails a request for a mock by such a redirect, and the page has yet to learn of it.
      if (isOurs) this.#pending.set(requestId, hop);
    }
    if (!request.url.startsWith("http") || isOurs || type === "Preflight") return;
    const resource = RESOURCES[type] ?? "media";
    const at = this.#hints.findLastIndex((hint) => hint.request === `${request.method} ${request.url}`);
    const [hint] = at < 0 || before ? [] : this.#hints.splice(at, 1);
    const cause = before?.cause ?? {
      ...(hint?.cause ?? this.tab.causeOf({ at: Date.now() })),
      page: this.tab.url,
    };
    const id = hint?.id ?? before?.id;
    this.#pending.set(requestId, { session, sent, resource, cause, id, startedAt: Date.now(), received: 0 });
    if (this.#pending.size > MAX_PENDING) this.#pending.delete(this.#pending.keys().next().value as string);
  }

  /** The parser fetches scripts ahead, before agnt's own has pointed them at the proxy. They are then asked for again. */
  #isLookAhead(requestId: string): boolean {
    const { sent } = this.#pending.get(requestId) ?? {};
    const isParsed = sent?.type === "Script" && sent.initiator.type === "parser";
    return isParsed && URL.parse(sent.request.url)?.origin === this.targetOf(sent.documentURL);
  }

  #forget(requestId: string): void {
    this.#pending.delete(requestId);
    this.tab.state.changed();
  }

  #describeCors(requestId: string, kind: string): string {
    const { tab } = this;
    const { request, documentURL = tab.url } = this.#pending.get(requestId)?.sent ?? {};
    const url = request?.url ?? "";
    // A bridge tells of the origins itself, as the server saw them.
    const origins =
      tab.timeline.unaliased(url) === url
        ? `: ${URL.parse(url)?.origin} refused ${URL.parse(documentURL)?.origin}`
        : "";
    return `blocked by CORS (${kind})${origins}${corsHint(tab, tab.logFor(documentURL), documentURL, url)}`;
  }

  #answered(request: PageRequest, response: Protocol.Network.Response): void {
    const { session, sent } = request;
    request.response = response;
    if (sent.type === "Script" || sent.type === "Document" || sent.type === "Other")
      this.onScript(sent.request.url);
    const isTop = sent.type === "Document" && sent.frameId === this.tab.targetId;
    this.#record(request);
    const { exchange } = request;
    if (exchange && !exchange.proxied && isStream(response)) {
      session.send("Network.streamResourceContent", { requestId: sent.requestId }).then(
        ({ bufferedData }) => exchange.received.add(Buffer.from(bufferedData, "base64")),
        () => {},
      );
    }
    this.tab.state.set(isTop ? { status: response.status } : {});
    this.#endIfUnread(request);
  }

  #record(request: PageRequest, error?: string): void {
    const { sent, response, resource, id, startedAt } = request;
    const status = response?.status ?? 0;
    const failed = status >= 400 || error !== undefined;
    const isAsset = resource === "code" || resource === "media";
    const mocked = this.#mocks.get(sent.requestId);
    this.#mocks.delete(sent.requestId);
    const isCutOff = error === "net::ERR_INTERNET_DISCONNECTED" && this.tab.emulator.emulation.offline;
    const mock = mocked?.mark ?? (isCutOff ? { rule: "emulate offline", staged: true } : undefined);
    if ((isAsset && !failed && !mock) || !this.tab.logFor(this.tab.url)) return;
    // Another site's picture that fails is on the record, but is no step's doing.
    const cause = isAsset && !isOwn(request) ? { tab: this.tab.id, page: request.cause.page } : request.cause;
    const headers = lowerCased(response?.headers);
    const told = {
      request: id,
      stack:
        failed && (resource === "data" || sent.type === "Script")
          ? formatStack(sent.initiator.stack)
          : undefined,
    };
    const claimed = claim(this.tab, PROXY_TAG.exec(headers["server-timing"] ?? "")?.[1], cause, told);
    if (claimed?.data instanceof Exchange) {
      request.exchange = claimed.data;
      if (mock)
        Object.assign(claimed.data, {
          mock,
          cachedBody: mocked?.body,
          ...(mock.staged && { status_code: status }),
        });
      return;
    }
    const exchange = new Exchange(
      sent.request.method,
      { ...lowerCased(sent.request.headers), ...this.#credentials.get(sent.requestId) },
      resource,
      false,
    );
    Object.assign(exchange, told, { error, mock, duration_ms: Date.now() - startedAt });
    exchange.answered(status, headers);
    exchange.sent.addWhole(Buffer.from(sent.request.postData ?? ""));
    exchange.received.decoded = true;
    if (resource === "document" || isData(headers["content-type"])) exchange.received.keepWhole();
    request.exchange = exchange;
    const { timeline, project } = this.tab;
    const trace = sent.request.headers.traceparent?.split("-")[1];
    browserLog(timeline, project).record("http", exchange, {
      ...cause,
      trace,
      url: sent.request.url,
      time: startedAt,
    });
  }

  /** Chromium never tells of the end of a `no-store` answer to a fetch, unless the page reads its body. */
  #endIfUnread(request: PageRequest): void {
    const { sent, received } = request;
    if (looksWhole(request))
      setTimeout(() => request.received === received && this.#end(sent.requestId), LULL_MS);
  }

  #end(requestId: string, error?: string): void {
    const request = this.#pending.get(requestId);
    if (!request) return;
    this.#pending.delete(requestId);
    if (!request.response) this.#record(request, error);
    else if (request.exchange) this.#readBody(request, request.exchange);
    this.tab.state.changed();
  }

  /** At once, since the browser drops it with its page. */
  #readBody(request: PageRequest, exchange: Exchange): void {
    if (!exchange.proxied) exchange.duration_ms = request.ms ?? Date.now() - request.startedAt;
    if ((exchange.proxied && exchange.status_code !== 304) || isStream(request.response)) return;
    const read = bodyOf(request).then((body) => {
      if (exchange.proxied) exchange.cachedBody = body?.toString();
      else if (body) exchange.received.addWhole(body);
      else exchange.received.missing = request.received > 0;
    });
    const reading: Promise<unknown> = Promise.race([read, Bun.sleep(BODY_WAIT_MS)]).then(() =>
      this.#reading.delete(reading),
    );
    this.#reading.add(reading);
  }
}

function bodyOf({ session, sent: { requestId } }: PageRequest): Promise<Buffer | undefined> {
  return session
    .send("Network.getResponseBody", { requestId })
    .then(({ body, base64Encoded }) => Buffer.from(body, base64Encoded ? "base64" : "utf8"))
    .catch(async () => {
      // To Chromium, one that the page has not read is still on its way.
      const { bufferedData } = await session.send("Network.streamResourceContent", { requestId });
      return Buffer.from(bufferedData, "base64");
    })
    .catch(() => undefined);
}

/** A script of the app's may come from another port, where its bundler listens. */
function isOwn({ sent, resource }: PageRequest): boolean {
  const [file, page] = [URL.parse(sent.request.url), URL.parse(sent.documentURL)];
  return resource === "code" ? file?.hostname === page?.hostname : file?.origin === page?.origin;
}

function isStream(response: Protocol.Network.Response | undefined): boolean {
  return response?.mimeType === "text/event-stream";
}

function lowerCased(headers: Headers = {}): Headers {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}

function looksWhole({ sent, response, received }: PageRequest): boolean {
  if (sent.type !== "Fetch" || !response) return false;
  const { "cache-control": caching, "content-length": length } = lowerCased(response.headers);
  if (!caching?.includes("no-store")) return false;
  if (length !== undefined) return received >= Number(length);
  // Any other kind of body may be a stream that pauses.
  return (
    response.status === 204 || response.status >= 400 || (received > 0 && /\bjson$/.test(response.mimeType))
  );
}
