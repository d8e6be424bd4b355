import type { IncomingMessage, ServerResponse } from "node:http";
import type { Server } from "node:net";
import { type Context, context, type Served } from "./context.ts";
import { Allowance, elapsed, type Foreign, type Method, now, randomHex, safely, wrap } from "./hooks.ts";
import { send } from "./link.ts";
import { cleanText, learnCredentials } from "./secrets.ts";

/** Ties all that a request sets running to its `traceparent`. */

const TRACEPARENT = /^[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-/;
const ASSET = /^(?:script|style|image|font|worker|manifest|audio|video)$/;
const MAX_ORIGINS = 20_000;
const MAX_OPEN = 1000;
/** Past this many requests it is a load test, and no one's clicks. */
const load = new Allowance(300, 20);
/** A load test is over when no request has come for this long. */
const QUIET_MS = 200;

export interface RequestWatcher {
  /** Whether every request must be watched, however many come. */
  isNeeded(): boolean;
  rest(): void;
  started(request: Served): void;
  /** Sends what is held back of a request. Its gaps are known after this. */
  drain(request: Served): void;
}

let watcher: RequestWatcher;
let resting = false;
let isStopped = false;
let lastRequestAt = 0;
/** Each request whose span has not been sent, with what sends it. */
const open = new Map<Served, () => void>();

export function setRequestWatcher(given: RequestWatcher): void {
  watcher = given;
}

/** All that a request costs under load is this call. */
function staysAtRest(): boolean {
  if (!resting) return false;
  const at = elapsed();
  if (at - lastRequestAt > QUIET_MS) load.refill();
  resting = at - lastRequestAt <= QUIET_MS && !watcher.isNeeded();
  lastRequestAt = at;
  return resting;
}

function beginsLoadTest(): boolean {
  if (watcher.isNeeded() || load.take()) return false;
  [resting, lastRequestAt] = [true, elapsed()];
  watcher.rest();
  return true;
}

export interface Watched {
  store: Context;
  ended(status?: number): void;
}

/** Nothing, for a request that is not watched. */
export function beginRequest(header: (name: string) => unknown, nameOf: () => string): Watched | undefined {
  if (isStopped || staysAtRest() || ASSET.test(`${header("sec-fetch-dest")}`) || beginsLoadTest())
    return undefined;
  const [, trace = randomHex(32), parent] = TRACEPARENT.exec(`${header("traceparent")}`) ?? [];
  learnCredentials(header("authorization"), header("cookie"));
  const counts = { spans: 0, logs: 0, uncounted: 0, origins: MAX_ORIGINS };
  const request: Served = { id: randomHex(16), trace, name: nameOf(), start: 0, gaps: new Set(), ...counts };
  watcher.started(request);
  request.start = now();
  const report = (status?: number, end: number = now()): void => {
    watcher.drain(request);
    if (!open.delete(request)) return;
    const { id, name, start, focus, gaps, uncounted } = request;
    const seen = {
      recorded: focus !== undefined,
      gaps: gaps.size ? [...gaps] : undefined,
      uncounted: uncounted || undefined,
    };
    const data = {
      id,
      parent,
      name: cleanText(name, 2000),
      start,
      duration_ms: end - start,
      status,
      ...seen,
    };
    send({ type: "span", trace, data: { kind: "request", ...data } });
  };
  if (open.size >= MAX_OPEN) open.values().next().value?.();
  open.set(request, report);
  return {
    store: { request },
    ended(status): void {
      const end = now();
      // The handler that ended the response has yet to return.
      setImmediate(() => safely(() => report(status, end)));
    },
  };
}

export function openRequests(): ReadonlyMap<Served, () => void> {
  return open;
}

const watchedServers = new WeakSet<Server>();

export function watchServer(server: Server): void {
  if (watchedServers.has(server)) return;
  watchedServers.add(server);
  wrap(server, "emit", (emit, self, args) => {
    if (args[0] !== "request" || staysAtRest()) return emit.apply(self, args);
    const store = safely(() => watchExchange(args[1], args[2]));
    // The connection may still have the context of its last request.
    return store || context.getStore()
      ? context.run(store, () => emit.apply(self, args))
      : emit.apply(self, args);
  });
}

function watchExchange(request: IncomingMessage, response: ServerResponse): Context | undefined {
  const watched = beginRequest(
    (name) => request.headers[name],
    () => `${request.method} ${request.url}`,
  );
  if (!watched) return undefined;
  const { store } = watched;
  // The request's and response's events come from the socket, which belongs to no request.
  for (const emitter of [request, response]) {
    const emit: Method = emitter.emit;
    // `wrap` would take longer than all the rest that is done for a request.
    const value: Method = function (...args) {
      if (emitter === response && args[0] === "close")
        watched.ended(response.headersSent ? response.statusCode : undefined);
      // To enter a context would turn Node's async hooks back on, for the rest of the load test.
      if (resting || context.getStore()?.request === store.request) return emit.apply(this, args);
      return context.run(store, () => emit.apply(this, args));
    };
    Object.defineProperty(emitter, "emit", { value, writable: true, configurable: true });
  }
  return store;
}

/** The options of `Bun.serve`, with each handler watched. */
export function watchBunServer<Options>(options: Options): Options {
  const watch = (handler: Foreign): Foreign => {
    if (handler?.constructor === Object)
      return Object.fromEntries(Object.entries(handler).map(([key, inner]) => [key, watch(inner)]));
    if (typeof handler !== "function") return handler;
    return function (this: unknown, request: Request, ...rest: unknown[]): unknown {
      const nameOf = (): string => `${request.method} ${request.url.replace(/^\w+:\/\/[^/]*/, "")}`;
      const watched = safely(() => beginRequest((name) => request.headers.get(name), nameOf));
      if (!watched) return handler.call(this, request, ...rest);
      return context.run(watched.store, async () => {
        let response: Response | undefined;
        try {
          response = await handler.call(this, request, ...rest);
          return response;
        } finally {
          watched.ended(response?.status);
        }
      });
    };
  };
  const { fetch, routes } = options as Foreign;
  const handlers = {
    ...(fetch && { fetch: watch(fetch.bind(options)) }),
    ...(routes && { routes: watch(routes) }),
  };
  return Object.setPrototypeOf({ ...options, ...handlers }, Object.getPrototypeOf(options));
}

export function isResting(): boolean {
  return isStopped || (resting && elapsed() - lastRequestAt <= QUIET_MS);
}

export function stopWatching(): void {
  isStopped = true;
}
