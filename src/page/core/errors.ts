import type { PageErrorData } from "../../protocol/events.ts";
import { BACKGROUND, currentCause } from "./cause.ts";
import { isAboutHotUpdate, watchHotUpdates } from "./hot-updates.ts";
import { intercept, quietly } from "./natives.ts";
import { listenForReact, renderingElement } from "./react.ts";
import type { TabLink } from "./tab-link.ts";

/** One message may be reported this often by a document, so that a render loop evicts no other error. */
const MAX_REPEATS = 100;
const MAX_DISTINCT = 1000;
const MAX_MESSAGE_LENGTH = 4000;

export function watchErrors(link: TabLink): void {
  listenForReact();
  const repeats = new Map<string, number>();
  const report = (error: PageErrorData): void => {
    const message = error.message.slice(0, MAX_MESSAGE_LENGTH);
    const count = (repeats.get(message) ?? 0) + 1;
    if (count > MAX_REPEATS) return;
    if (repeats.size >= MAX_DISTINCT) repeats.clear();
    repeats.set(message, count);
    if (!link.managed)
      link.record("error", { ...error, message, stack: error.stack?.slice(0, 8000) }, location.href);
    link.record("trace", {
      about: "error",
      subject: message,
      stack: renderingElement(),
      ...(isAboutHotUpdate(message) ? BACKGROUND : currentCause()),
    });
    link.countError();
  };

  addEventListener("error", (event) => {
    if (!(event instanceof ErrorEvent)) return;
    const { error, filename: source, lineno, colno } = event;
    const message = error == null ? event.message.replace(/^Uncaught /, "") : asText(error);
    report({ kind: "exception", message, source, lineno, colno, stack: stackOf(error) });
  });
  addEventListener("unhandledrejection", ({ reason }) => {
    report({ kind: "rejection", message: asText(reason), stack: stackOf(reason) });
  });
  intercept(console, "error", (original, self, args) => {
    const stack = args.map(stackOf).find(Boolean) ?? new Error().stack;
    quietly(() => report({ kind: "console", message: formatConsole(args), stack }));
    return original.apply(self, args);
  });
  watchHotUpdates((cause) => {
    repeats.clear();
    link.record("refresh", { cause });
  });
}

function stackOf(value: unknown): string | undefined {
  const stack = quietly(() => (value as Error).stack);
  return typeof stack === "string" ? stack : undefined;
}

export function asText(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value);
  const { name, message } = value as Partial<Error>;
  if (typeof name === "string" && typeof message === "string") return message ? `${name}: ${message}` : name;
  return quietly(() => JSON.stringify(value)) ?? Object.prototype.toString.call(value);
}

/** Fills in `%s` and the like, as the console does. */
function formatConsole([first, ...rest]: unknown[]): string {
  const head =
    typeof first === "string"
      ? first.replace(/%[sdifoOc]/g, (mark) => {
          if (rest.length === 0) return mark;
          const value = rest.shift();
          return mark === "%c" ? "" : asText(value);
        })
      : asText(first);
  return [head, ...rest.map(asText)].join(" ").trim();
}
