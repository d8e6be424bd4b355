import { type Cause, currentCause, enterCause } from "./cause.ts";
import { asText } from "./errors.ts";
import { intercept, now, quietly } from "./natives.ts";
import type { TabLink } from "./tab-link.ts";

const MAX_BODY_LENGTH = 10 * 1024;

interface Call {
  method: string;
  url: URL;
  /** Its stack is only turned into text when the request fails. */
  caller: Error;
  cause: Cause;
  startedAt: number;
}

/**
 * Watches `fetch` and XHR for what the proxy cannot see: the line behind a failed request, and requests to
 * other origins. `throughProxy` maps a URL of the target's own to the proxy's.
 */
export function watchRequests(link: TabLink, throughProxy: (url: string) => string | undefined): void {
  const begin = (method: unknown, url: unknown): Call | undefined =>
    quietly(() => ({
      method: String(method ?? "GET").toUpperCase(),
      url: new URL(String(url), document.baseURI),
      caller: new Error(),
      cause: currentCause(),
      startedAt: now(),
    }));

  const finish = (
    call: Call,
    status: number,
    error: string | undefined,
    body: () => Promise<string> | string,
  ): void => {
    const { method, url, caller, cause, startedAt } = call;
    enterCause(cause);
    if (status < 400 && !error) return;
    const proxied = url.origin === location.origin;
    const address = (proxied ? "" : url.origin) + url.pathname + url.search;
    const subject = `${method} ${address}`;
    call.cause = { ...cause, after_request: subject };
    enterCause(call.cause);
    link.record("trace", { about: "request", subject, stack: caller.stack, ...cause });
    if (status >= 500 || error) link.countError();
    if (proxied || link.managed) return;
    const bypassed = { method, status_code: status, error, duration_ms: Math.round(now() - startedAt) };
    const record = (text: string): void => {
      const response_body = text.slice(0, MAX_BODY_LENGTH);
      link.record(
        "http",
        { ...bypassed, response_body, request_body: "", request_headers: {}, response_headers: {} },
        address,
      );
    };
    Promise.resolve(quietly(body) ?? "").then(record, () => record(""));
  };

  // A body arrives in a later task than its headers, and other things may have run in between.
  const answered = new WeakMap<object, Call>();
  for (const reader of ["json", "text"] as const) {
    intercept(Response.prototype, reader, (original, self, args) => {
      const body = original.apply(self, args) as Promise<unknown>;
      const call = answered.get(self as object);
      if (!call) return body;
      const caller = new Error();
      return body
        .finally(() => enterCause(call.cause))
        .catch((error) => Promise.reject(thrownAt(caller, error)));
    });
  }

  intercept(window, "fetch", (original, self, args) => {
    const [input, init] = args as [unknown, RequestInit | undefined];
    const request = input instanceof Request ? input : undefined;
    const mapped = request ? undefined : quietly(() => throughProxy(String(input)));
    if (mapped) args[0] = mapped;
    const call = begin(init?.method ?? request?.method, request?.url ?? args[0]);
    const pending = original.apply(self, args) as Promise<Response>;
    if (!call) return pending;
    return pending.then(
      (response) => {
        finish(call, response.status, undefined, () => startOfBody(response.clone()));
        answered.set(response, call);
        return response;
      },
      (error) => {
        const aborted = (init?.signal ?? request?.signal)?.aborted && error?.name !== "TimeoutError";
        if (!aborted) finish(call, 0, asText(error), () => "");
        throw error;
      },
    );
  });

  const opened = new WeakMap<XMLHttpRequest, { method: unknown; url: unknown; call?: Call }>();
  intercept(XMLHttpRequest.prototype, "open", (original, self, args) => {
    const xhr = self as XMLHttpRequest;
    args[1] = quietly(() => throughProxy(String(args[1]))) ?? args[1];
    if (!opened.has(xhr)) {
      const ended = ({ type }: Event): void => {
        const { call } = opened.get(xhr) ?? {};
        const error = type === "load" ? undefined : type === "error" ? "Network error" : "Timed out";
        if (call)
          finish(call, xhr.status, error, () =>
            xhr.responseType === "json" ? asText(xhr.response) : xhr.responseText,
          );
      };
      // Capturing listeners run before those of the app, which then know their cause.
      for (const type of ["load", "error", "timeout"]) xhr.addEventListener(type, ended, true);
    }
    opened.set(xhr, { method: args[0], url: args[1] });
    return original.apply(self, args);
  });
  intercept(XMLHttpRequest.prototype, "send", (original, self, args) => {
    const target = opened.get(self as XMLHttpRequest);
    if (target) target.call = begin(target.method, target.url);
    return original.apply(self, args);
  });
}

async function startOfBody(response: Response): Promise<string> {
  const reader = response.body?.getReader();
  const first = await reader?.read();
  reader?.cancel().catch(() => {});
  return new TextDecoder().decode(first?.value?.subarray(0, MAX_BODY_LENGTH));
}

/** Chromium's own error for a body that is not JSON has no stack, and fires no event when nothing catches it. */
function thrownAt(caller: Error, error: unknown): unknown {
  if (!(error instanceof SyntaxError)) return error;
  const stack = `${error}\n${caller.stack?.replace(/^Error\n/, "")}`;
  return Object.assign(new SyntaxError(error.message), { stack });
}
