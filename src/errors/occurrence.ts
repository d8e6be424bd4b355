import type { Severity, TimelineEvent, TraceData } from "../protocol/events.ts";
import { statusText } from "../protocol/http-status.ts";
import { clip, oneLine, withoutControls } from "../protocol/text.ts";
import type { SourceLocation } from "./entry.ts";
import { responseMessage } from "./response-message.ts";

export const FAULT_TYPES = ["alert", "error", "http", "custom", "diagnostic"] as const;
export type Fault = TimelineEvent<(typeof FAULT_TYPES)[number]>;
export type Trace = TimelineEvent<"trace">;

const MAX_MESSAGE = { length: 400, lines: 4 };
/** How far apart in time the page's and the proxy's records of one thing can be. */
const TRACE_SLACK_MS = 2000;

interface Description {
  source: string;
  severity: Severity;
  category: string;
  message: string;
}

/** One time that something went wrong. */
export interface Occurrence extends Description {
  event: Fault;
  /** What a trace calls it: a request's method and address, or an error's first line. */
  subject: string;
  /** When it was over: for a request, when its response came. */
  endedAt: number;
  trace?: TraceData;
  /** The event that `trace` came from, which knows the tab and the page. */
  traceEvent?: TimelineEvent<"trace" | "interaction">;
  location?: SourceLocation;
  cause?: Occurrence;
}

const descriptions = new WeakMap<Fault, Description>();

function occurrenceOf(event: Fault): Occurrence | undefined {
  // A request that the proxy could not pass on has a diagnostic, which says more than its 502.
  if (event.type === "http" && event.data.error && event.url.startsWith("/")) return undefined;
  const description = descriptions.get(event) ?? describe(event);
  // A response that is still streaming may not have shown its message yet.
  if (event.type !== "http" || event.data.response_body) descriptions.set(event, description);
  const endedAt =
    event.time + (event.type === "http" && event.url.startsWith("/") ? event.data.duration_ms : 0);
  return { ...description, event, subject: subjectOf(event), endedAt };
}

/** A proxy's diagnostic stands for the request that it could not pass on. */
export function occurrencesOf(faults: readonly Fault[]): Occurrence[] {
  const bySeq = new Map(faults.map((fault) => [fault.seq, fault]));
  return faults.flatMap((fault) => {
    const occurrence = occurrenceOf(fault);
    const next = bySeq.get(fault.seq + 1);
    const explainsNext =
      fault.type === "diagnostic" && next?.type === "http" && next.data.error === fault.data.message;
    return occurrence ? { ...occurrence, ...(explainsNext && { subject: subjectOf(next) }) } : [];
  });
}

function describe(event: Fault): Description {
  switch (event.type) {
    case "alert": {
      const { severity, category, message } = event.data;
      return {
        source: `process:${event.source.id}`,
        severity,
        category: oneLine(category, 80),
        message: tidy(message),
      };
    }
    case "error": {
      const { message, kind } = event.data;
      const [, name, rest] =
        /^(?:Uncaught (?:\(in promise\) )?)?([A-Z]\w*(?:Error|Exception)|Error): (.*)$/s.exec(message) ?? [];
      const unnamed = {
        exception: "Uncaught exception",
        rejection: "Unhandled rejection",
        console: "console.error",
      }[kind];
      return {
        source: "browser:js",
        severity: "error",
        category: name ?? unnamed,
        message: tidy(rest ?? message),
      };
    }
    case "custom": {
      const { level, message } = event.data;
      const severity = level === "error" ? "error" : "warning";
      return { source: "browser:custom", severity, category: `__devtool.${level}`, message: tidy(message) };
    }
    case "http": {
      const { status_code: status, error, response_body } = event.data;
      const category = status ? `${status} ${statusText(status)}`.trim() : "Request failed";
      const said = oneLine(error ?? responseMessage(response_body), 200);
      const telling = said && !category.toLowerCase().includes(said.toLowerCase());
      const message = `${oneLine(subjectOf(event), 200)}${telling ? ` → ${JSON.stringify(said)}` : ""}`;
      return {
        source: "proxy:http",
        severity: status >= 400 && status < 500 ? "warning" : "error",
        category,
        message,
      };
    }
    case "diagnostic":
      return { source: "proxy:diagnostic", ...event.data, message: tidy(event.data.message) };
  }
}

/** The start of a message, without the stack or the code frame that some carry. */
function tidy(message: string): string {
  const lines = withoutControls(Bun.stripANSI(message)).split("\n");
  const kept = lines.filter((line) => line.trim() && !/^\s+at\s|^\s*(?:>\s*)?(?:\d+\s*)?[|│]/.test(line));
  return clip(kept.slice(0, MAX_MESSAGE.lines).join("\n"), MAX_MESSAGE.length);
}

function subjectOf(event: Fault): string {
  if (event.type === "http") return `${event.data.method} ${event.url}`;
  return event.type === "error"
    ? (event.data.message.replace(/^Uncaught (?:\(in promise\) )?/, "").split("\n", 1)[0] ?? "")
    : "";
}

/** Gives each occurrence the page's own account of it: the nearest in time that is not another's. */
export function attachTraces(occurrences: readonly Occurrence[], traces: readonly Trace[]): void {
  // The browser's own record of a caller tells no cause, so it serves only where the page gave none.
  const informed = traces.filter(({ tab }) => tab !== undefined);
  for (const pool of [informed, traces.filter(({ tab }) => tab === undefined)]) {
    const bySubject = Map.groupBy(pool, ({ data }) => data.subject.split("\n", 1)[0]);
    for (const occurrence of occurrences) {
      const candidates = occurrence.trace ? undefined : bySubject.get(occurrence.subject);
      if (!candidates) continue;
      const gap = ({ time }: Trace): number => Math.abs(time - occurrence.endedAt);
      const nearest = candidates.reduce((best, trace) => (gap(trace) < gap(best) ? trace : best));
      if (gap(nearest) > TRACE_SLACK_MS) continue;
      candidates.splice(candidates.indexOf(nearest), 1);
      if (candidates.length === 0) bySubject.delete(occurrence.subject);
      Object.assign(occurrence, { trace: nearest.data, traceEvent: nearest });
    }
  }
}

export function tabOf({ event, traceEvent }: Occurrence): string | undefined {
  return event.tab ?? traceEvent?.tab;
}

export function rootOf(occurrence: Occurrence): Occurrence {
  return occurrence.cause ? rootOf(occurrence.cause) : occurrence;
}
