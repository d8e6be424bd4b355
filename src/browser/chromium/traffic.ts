import type { CDPSession, Protocol } from "puppeteer-core";

const MAX_PENDING = 2000;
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
      this.#pending.set(id, { id, order: ++this.#count, session, sent, startedAt: Date.now() });
      if (this.#pending.size > MAX_PENDING) this.#pending.delete(this.#pending.keys().next().value as string);
    });
    session.on("Network.responseReceived", ({ requestId, response }) => {
      const request = this.#pending.get(requestId);
      if (request) this.onAnswer(Object.assign(request, { response }));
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

  #end(id: string, error?: string): void {
    const request = this.#pending.get(id);
    this.#pending.delete(id);
    if (request) this.onEnd(Object.assign(request, { error }));
  }
}

export function pathOf({ sent: { request } }: PageRequest): string {
  return `${request.method} ${URL.parse(request.url)?.pathname}`;
}
