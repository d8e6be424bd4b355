import type { PageErrorData } from "../../protocol/events.ts";
import { currentCause } from "./cause.ts";
import { intercept, quietly } from "./natives.ts";
import { listenForReact, renderingElement } from "./react.ts";
import type { TabLink } from "./tab-link.ts";

/** One message may be reported this often by a document, so that a render loop evicts no other error. */
const MAX_REPEATS = 100;
const MAX_DISTINCT = 1000;
const MAX_MESSAGE_LENGTH = 4000;
/** What Vite, Next.js and webpack print when a hot update has been applied. */
const HOT_UPDATE =
  /^\[(?:vite\] hot updated|Fast Refresh\] done|HMR\] (?:App is up to date|Updated modules))/;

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
      ...currentCause(),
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
  for (const level of ["debug", "log", "info"] as const) {
    intercept(console, level, (original, self, args) => {
      if (
        typeof args[0] === "string" &&
        args[0][0] === "[" &&
        HOT_UPDATE.test(`${args[0]} ${quietly(() => `${args[1]}`)}`)
      ) {
        repeats.clear();
        link.record("refresh", { cause: args[0].startsWith("[Fast") ? "rebuild" : "hot-update" });
      }
      return original.apply(self, args);
    });
  }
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
