import { rest } from "./rest.ts";

/** In the user's tab there is no debugger to tell of requests, so they are counted here while an action lasts. */

const MAX_ROUNDS = 8;
const MAX_WATCH_MS = 60_000;

const pending = new Map<Promise<unknown>, string>();
let stopWatching: (() => void) | undefined;

function track(what: string, done: Promise<unknown>): void {
  const ended: Promise<unknown> = done.catch(() => {}).then(() => pending.delete(ended));
  pending.set(ended, what);
}

export function watch(): void {
  stopWatching?.();
  pending.clear();
  const { fetch } = window;
  const { send } = XMLHttpRequest.prototype;
  const countedFetch: typeof fetch = (input, init) => {
    const response = fetch.call(window, input, init);
    const answered = Promise.withResolvers<void>();
    track(new URL(input instanceof Request ? input.url : input, location.href).pathname, answered.promise);
    // The page gets a promise of its own, so that a failure which it ignores still counts as unhandled.
    return response.finally(answered.resolve);
  };
  function countedSend(this: XMLHttpRequest, body?: Parameters<typeof send>[0]): void {
    const ended = new Promise((resolve) => this.addEventListener("loadend", resolve));
    send.call(this, body);
    track("a request", ended);
  }
  const leaving = (): void => track("the page", new Promise(() => {}));
  window.fetch = countedFetch;
  XMLHttpRequest.prototype.send = countedSend;
  addEventListener("beforeunload", leaving);
  const timer = setTimeout(() => stopWatching?.(), MAX_WATCH_MS);
  stopWatching = () => {
    clearTimeout(timer);
    removeEventListener("beforeunload", leaving);
    if (window.fetch === countedFetch) window.fetch = fetch;
    if (XMLHttpRequest.prototype.send === countedSend) XMLHttpRequest.prototype.send = send;
    stopWatching = undefined;
  };
}

/** Waits for what began since `watch`, or for a new document to load. Gives what is unfinished after `boundMs`. */
export async function settle(boundMs: number): Promise<string[]> {
  const bound = new Promise<"over">((resolve) => setTimeout(resolve, boundMs, "over"));
  if (document.readyState !== "complete")
    track("the page", new Promise((resolve) => addEventListener("load", resolve)));
  for (let round = 0; round < MAX_ROUNDS; round++) {
    // The second look is for what the first frame set off.
    await rest(document);
    await rest(document);
    if (pending.size === 0 || (await Promise.race([Promise.all(pending.keys()), bound])) === "over") break;
  }
  stopWatching?.();
  return [...pending.values()];
}
