import { basename } from "node:path";
import type { TimelineEvent } from "../../core/timeline/events.ts";
import { isBuildError, isServerFailure, isTargetDown, type Occurrence, rootOf } from "./occurrence.ts";

/** Links errors to their causes. A page's carry ids; a process's output has none, and is linked by time and words. */

/** How long after its response a server may print the traceback, and a process may be seen to exit. */
const PRINT_LAG_MS = 1000;
/** A request that arrives this long after a printed error was not its cause. */
const CLOCK_SLACK_MS = 5;
/** A page's error with a process's message is its effect if they are this close in time. */
const ECHO_MS = 5000;
const MIN_SHARED_MESSAGE = 12;
/** Only the newest errors and the newest warnings are linked, which bounds the work. */
const MAX_LINKED = 500;
/** A form's answer may take this long to lead to the page that fails. */
const MAX_LEAD_MS = 10_000;
/** A page that is leaving is slow to tell what was last done in it. */
const LEAVING_MS = 500;

/** Sets each occurrence's `cause`, where there is evidence of one. `occurrences` are oldest first. */
export function linkCauses(occurrences: readonly Occurrence[]): void {
  const newest = new Set(
    [...Map.groupBy(occurrences, ({ severity }) => severity).values()].flatMap((all) =>
      all.slice(-MAX_LINKED),
    ),
  );
  const recent = occurrences.filter((one) => newest.has(one));
  const alerts = recent.filter(({ event }) => event.type === "alert");
  const requests = new Map(recent.map((one) => [one.request?.data.request, one]));
  const failures = recent.filter(isServerFailure);
  const link = (effect: Occurrence, cause: Occurrence | undefined): void => {
    if (cause && !effect.cause && rootOf(cause) !== effect) effect.cause = cause;
  };

  const compileErrors = alerts.filter((alert) => isBuildError(alert) && alert.severity === "error");
  for (const occurrence of compileErrors.length > 0 ? recent : []) {
    if (occurrence.event.type !== "alert") link(occurrence, compileErrorBehind(occurrence, compileErrors));
  }
  const exits = alerts.filter(isExit);
  for (const alert of alerts.filter((one) => !isBuildError(one))) {
    const crash = isExit(alert) ? alerts.findLast((other) => isCrashBehind(alert, other)) : undefined;
    link(alert, crash);
    if (crash) continue;
    const open = failures.filter((failure) => !failure.cause && wasOpenAround(alert, failure));
    // A process that dies takes every connection with it. One that runs on says nothing about a closed port.
    const diedOfIt = isExit(alert) || exits.some((exit) => isCrashBehind(exit, alert));
    for (const lost of diedOfIt ? open.filter(({ event }) => event.type === "diagnostic") : [])
      link(lost, alert);
    const failure = failureBehind(
      alert,
      open.filter((one) => !one.cause && !isTargetDown(one)),
    );
    if (failure) link(failure, alert);
  }
  const byLine = [
    ...Map.groupBy(alerts, ({ message }) => message.split("\n", 1)[0]?.slice(0, 100) ?? ""),
  ].filter(([line]) => line.length >= MIN_SHARED_MESSAGE);
  const byStep = Map.groupBy(failures, ({ step }) => step);
  for (const occurrence of recent.filter(({ event }) => event.type === "error" || event.type === "http")) {
    // A request that merely follows a failed one has failed by itself.
    const { type, handling } = occurrence.event;
    if (type === "error" && handling !== undefined) link(occurrence, requests.get(handling));
    // Two faults may have one message, so an alert from after the effect counts only where none came before.
    const alike = alertsEchoed(
      occurrence,
      byLine,
      (occurrence.step !== undefined && byStep.get(occurrence.step)) || [],
    );
    const echoed = alike.findLast(({ event }) => event.time <= occurrence.event.time) ?? alike[0];
    // Nuxt prints what the page threw. That is no cause, where the page's error has one of its own.
    const isEcho = type === "error" && occurrence.cause && echoed && rootOf(occurrence) !== rootOf(echoed);
    if (isEcho) echoed.isEcho = true;
    link(occurrence, echoed);
    if (type === "error") link(occurrence, hydrationWarningBehind(occurrence, recent));
  }
}

/** A 500 for the very file that does not compile, or a response or a page's error that names it. */
function compileErrorBehind(effect: Occurrence, errors: Occurrence[]): Occurrence | undefined {
  const { event } = effect;
  if (event.type !== "error" && !(event.type === "http" && isServerFailure(effect))) return undefined;
  const printed = errors.filter((alert) => alert.event.time <= effect.endedAt + PRINT_LAG_MS);
  if (printed.length === 0) return undefined;
  const said = event.type === "http" ? `${event.url} ${event.data.response_body}` : event.data.message;
  return printed.findLast(({ event: alert }) => {
    const file = alert.type === "alert" && alert.data.frame?.file;
    return file && said.includes(`/${basename(file)}`);
  });
}

const HYDRATION = /hydrat|server-rendered HTML|server HTML/i;

/** React 18 tells of one mismatch in up to five errors, of which only the first knows the component. */
function hydrationWarningBehind(effect: Occurrence, all: Occurrence[]): Occurrence | undefined {
  if (effect.location?.mapped || !HYDRATION.test(effect.message)) return undefined;
  return all.findLast(
    ({ event, tab, location, message }) =>
      tab === effect.tab &&
      location?.mapped &&
      /^Warning: .*(?:did not match|server HTML)/.test(message) &&
      event.seq < effect.event.seq &&
      effect.event.time - event.time < ECHO_MS,
  );
}

function isExit({ event }: Occurrence): boolean {
  return event.type === "alert" && event.data.pattern === "exit";
}

/** A process that prints an error and then exits died of it. */
function isCrashBehind(exit: Occurrence, error: Occurrence): boolean {
  const before = exit.event.time - error.event.time;
  return (
    isExit(exit) && !isExit(error) && error.source === exit.source && before >= 0 && before <= PRINT_LAG_MS
  );
}

export function wasOpenAround({ event: { time } }: Occurrence, { event, endedAt }: Occurrence): boolean {
  const start = event.time - (event.type === "http" ? CLOCK_SLACK_MS : 2 * PRINT_LAG_MS);
  return start <= time && time <= endedAt + PRINT_LAG_MS;
}

/** The request that the server was handling when it printed this. Among several, only its words can tell. */
function failureBehind(alert: Occurrence, open: Occurrence[]): Occurrence | undefined {
  const text = alert.event.type === "alert" ? alert.event.data.text : "";
  const words = alert.message.slice(0, 100);
  const named = open.filter(({ event, message }) => {
    const path = event.url.split("?", 1)[0] ?? "";
    return (path.length > 1 && text.includes(path)) || message.includes(words);
  });
  // A test run or a linter that fails at that moment answered no request; a server that never came up refuses them.
  const served = alert.event.type === "alert" && alert.event.data.served;
  const candidates = named.length > 0 ? named : open.filter((one) => served || isTargetDown(one));
  return new Set(candidates.map(({ message }) => message)).size === 1 ? candidates[0] : undefined;
}

/**
 * Frameworks show a server's error in the page too, and print a page's in the terminal. `byLine` has the alerts by
 * their first lines, and `failures` are the requests of the effect's step.
 */
function alertsEchoed(
  effect: Occurrence,
  byLine: [string, Occurrence[]][],
  failures: Occurrence[],
): Occurrence[] {
  // An error page may take long to load its scripts, and is still the answer to its step's request.
  const isNear = (alert: Occurrence): boolean =>
    Math.abs(effect.event.time - alert.event.time) <= ECHO_MS ||
    failures.some(({ cause }) => cause === alert);
  return byLine
    .flatMap(([line, alerts]) => (effect.message.includes(line) ? alerts.filter(isNear) : []))
    .sort((a, b) => a.event.seq - b.event.seq);
}

/**
 * Puts a page that failed to load down to the link or form that led there: the last thing done on its referrer.
 * No script makes such a request, and the page that fails may have none to say whose it was.
 */
export function linkPageLoads(
  occurrences: readonly Occurrence[],
  events: readonly TimelineEvent<"interaction" | "refresh">[],
): void {
  for (const occurrence of occurrences) {
    const { request } = occurrence;
    const referrer = request?.data.resource === "document" && request.data.request_headers.referer;
    if (!referrer) continue;
    const before = events.filter(
      ({ time, tab }) =>
        request.time - MAX_LEAD_MS <= time &&
        time <= request.time + LEAVING_MS &&
        tab === (request.tab ?? tab),
    );
    const lead = before
      .filter((one) => one.type === "interaction")
      .findLast(
        ({ url, data }) =>
          url.split("#", 1)[0] === referrer && (data.event_type === "click" || data.key === "Enter"),
      );
    if (!lead) continue;
    // A load is dated from its start, so the failed page's own is among them. Any other has used the click up.
    const loads = before.filter(
      ({ type, tab, seq, time }) =>
        type === "refresh" && tab === lead.tab && seq > lead.seq && time < request.time,
    );
    if (loads.length > 1 || loads.some(({ url }) => !url.includes(request.url))) continue;
    if (occurrence.step !== undefined && occurrence.step !== lead.step) continue;
    Object.assign(occurrence, { tab: lead.tab, step: lead.step, after: lead.after, page: lead.url });
  }
}
