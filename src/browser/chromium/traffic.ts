import type { CDPSession, Protocol } from "puppeteer-core";

const MAX_PENDING = 2000;
const LULL_MS = 100;
/** What an action may be waiting for. Images and streams change nothing that it should report. */
const AWAITED = new Set(["Document", "XHR", "Fetch", "Script", "Stylesheet"]);

export interface PageRequest {
  id: string;
  /** Rises with every request of the tab. */
  order: number;
  session: CDPSession;
  sent: Protocol.Network.RequestWillBeSentEvent;
  startedAt: number;
  response?: Protocol.Network.Response;
  /** Bytes of its body so far. */
  received: number;
  error?: string;
}

/** The requests that a tab has under way, in all its frames. */
export class Traffic {
  readonly #pending = new Map<string, PageRequest>();
  #count = 0;

  constructor(
    private readonly onAnswer: (request: PageRequest) => void,
    private readonly onEnd: (request: PageRequest) => void,
  ) {}

  watch(session: CDPSession): void {
    session.on("Network.requestWillBeSent", (sent) => {
      const { requestId: id } = sent;
      this.#pending.set(id, { id, order: ++this.#count, session, sent, startedAt: Date.now(), received: 0 });
      if (this.#pending.size > MAX_PENDING) this.#pending.delete(this.#pending.keys().next().value as string);
    });
    session.on("Network.responseReceived", ({ requestId, response }) => {
      const request = this.#pending.get(requestId);
      if (!request) return;
      this.onAnswer(Object.assign(request, { response }));
      this.#endIfUnread(request);
    });
    session.on("Network.dataReceived", ({ requestId, dataLength }) => {
      const request = this.#pending.get(requestId);
      if (!request) return;
      request.received += dataLength;
      this.#endIfUnread(request);
    });
    session.on("Network.loadingFinished", ({ requestId }) => this.#end(requestId));
    session.on("Network.loadingFailed", ({ requestId, canceled, errorText, corsErrorStatus }) => {
      const cors = corsErrorStatus && `blocked by CORS (${corsErrorStatus.corsError})`;
      this.#end(requestId, canceled ? undefined : (cors ?? errorText));
    });
  }

  /** A document that is replaced leaves its requests without an end. */
  forgetDocumentsBefore(loaderId: string): void {
    for (const [id, { sent }] of this.#pending) if (sent.loaderId !== loaderId) this.#pending.delete(id);
  }

  /** Gives a function that lists the requests begun from now on that are unfinished, but for a poll's next round. */
  fromNow(): () => PageRequest[] {
    const after = this.#count;
    const polls = new Set(
      [...this.#pending.values()].filter(({ sent }) => sent.request.method === "GET").map(pathOf),
    );
    const isAwaited = (request: PageRequest): boolean =>
      request.order > after &&
      AWAITED.has(request.sent.type ?? "") &&
      /^http/.test(request.sent.request.url) &&
      request.response?.mimeType !== "text/event-stream" &&
      !polls.has(pathOf(request));
    return () => [...this.#pending.values()].filter(isAwaited);
  }

  /** Chromium never tells of the end of a `no-store` answer to a fetch, unless the page reads its body. */
  #endIfUnread(request: PageRequest): void {
    const { id, received } = request;
    if (looksWhole(request)) setTimeout(() => request.received === received && this.#end(id), LULL_MS);
  }

  #end(id: string, error?: string): void {
    const request = this.#pending.get(id);
    this.#pending.delete(id);
    if (request) this.onEnd(Object.assign(request, { error }));
  }
}

function looksWhole({ sent, response, received }: PageRequest): boolean {
  if (sent.type !== "Fetch" || !response) return false;
  const header = (name: string): string | undefined =>
    Object.entries(response.headers).find(([key]) => key.toLowerCase() === name)?.[1];
  if (!header("cache-control")?.includes("no-store")) return false;
  const length = header("content-length");
  if (length !== undefined) return received >= Number(length);
  // Any other kind of body may be a stream that pauses.
  return (
    response.status === 204 || response.status >= 400 || (received > 0 && /\bjson$/.test(response.mimeType))
  );
}

export function pathOf({ sent: { request } }: PageRequest): string {
  return `${request.method} ${URL.parse(request.url)?.pathname}`;
}
