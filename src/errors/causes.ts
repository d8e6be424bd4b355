import { basename } from "node:path";
import { CONNECTION_RESET, TARGET_DOWN } from "../proxy/health.ts";
import { formatLocation } from "./entry.ts";
import { type Occurrence, rootOf, tabOf } from "./occurrence.ts";

/** How long after its response a server may print the traceback, and a process may be seen to exit. */
const PRINT_LAG_MS = 1000;
/** A request that arrives this long after a printed error was not its cause. */
const CLOCK_SLACK_MS = 5;
const ECHO_MS = 5000;
const MIN_SHARED_MESSAGE = 12;
/** Only the newest are linked, which bounds the work. */
const MAX_LINKED = 500;

/** Sets each occurrence's `cause`, where there is evidence of one. `occurrences` are oldest first. */
export function linkCauses(occurrences: readonly Occurrence[]): void {
  const recent = occurrences.slice(-MAX_LINKED);
  const alerts = recent.filter(({ event }) => event.type === "alert");
  const requests = recent.filter(({ event }) => event.type === "http" || event.type === "diagnostic");
  const failures = recent.filter(isServerFailure);
  const link = (effect: Occurrence, cause: Occurrence | undefined): void => {
    if (cause && !effect.cause && rootOf(cause) !== effect) effect.cause = cause;
  };

  for (const occurrence of recent) {
    if (occurrence.event.type !== "alert") link(occurrence, compileErrorBehind(occurrence, alerts));
  }
  for (const alert of alerts.filter((one) => !isBuildError(one))) {
    const crash = alerts.findLast((other) => isCrashBehind(alert, other));
    link(alert, crash);
    if (crash) continue;
    const open = failures.filter((failure) => !failure.cause && wasOpenAround(alert, failure));
    // A process that dies takes every connection with it. One that runs on says nothing about a closed port.
    const diedOfIt = isExit(alert) || alerts.some((other) => isCrashBehind(other, alert));
    for (const lost of diedOfIt ? open.filter(({ event }) => event.type === "diagnostic") : [])
      link(lost, alert);
    const failure = failureBehind(
      alert,
      open.filter(({ cause, category }) => !cause && category !== TARGET_DOWN),
    );
    if (failure) link(failure, alert);
  }
  for (const occurrence of recent.filter(({ event }) => event.type === "error" || event.type === "http")) {
    link(
      occurrence,
      requests.findLast((request) => wasHandling(occurrence, request) || isRejectionOf(occurrence, request)),
    );
    link(
      occurrence,
      alerts.findLast((alert) => echoes(occurrence, alert)),
    );
  }
}

export function isBuildError({ event }: Occurrence): boolean {
  return event.type === "alert" && event.data.phase === "build";
}

export function isServerFailure({ event, category }: Occurrence): boolean {
  return event.type === "http"
    ? event.data.status_code >= 500
    : category === CONNECTION_RESET || category === TARGET_DOWN;
}

/** A 500 for the very file that does not compile, or a response or a page's error that names it. */
function compileErrorBehind(effect: Occurrence, alerts: Occurrence[]): Occurrence | undefined {
  const { event } = effect;
  if (event.type !== "error" && !(event.type === "http" && isServerFailure(effect))) return undefined;
  const errors = alerts.filter((alert) => isBuildError(alert) && alert.severity === "error");
  const printed = errors.filter((alert) => alert.event.time <= effect.endedAt + PRINT_LAG_MS);
  if (printed.length === 0) return undefined;
  const said = event.type === "http" ? `${event.url} ${event.data.response_body}` : event.data.message;
  return printed.findLast(({ event: alert }) => {
    const file = alert.type === "alert" && alert.data.frame?.file;
    return file && said.includes(`/${basename(file)}`);
  });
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

function wasOpenAround({ event: { time } }: Occurrence, { event, endedAt }: Occurrence): boolean {
  const start = event.time - (event.type === "http" ? CLOCK_SLACK_MS : 2 * PRINT_LAG_MS);
  return start <= time && time <= endedAt + PRINT_LAG_MS;
}

/** The request that the server was handling when it printed this. Among several, only its words can tell. */
function failureBehind(alert: Occurrence, open: Occurrence[]): Occurrence | undefined {
  const text = alert.event.type === "alert" ? alert.event.data.text : "";
  const named = open.filter(({ event, message }) => {
    const path = event.url.split("?", 1)[0] ?? "";
    return (path.length > 1 && text.includes(path)) || message.includes(alert.message.slice(0, 100));
  });
  // A test run or a linter that fails at that moment answered no request; a server that never came up refuses them.
  const served = alert.event.type === "alert" && alert.event.data.served;
  const candidates =
    named.length > 0 ? named : open.filter(({ category }) => served || category === TARGET_DOWN);
  return new Set(candidates.map(({ message }) => message)).size === 1 ? candidates[0] : undefined;
}

/** The page said that it was handling this request's answer. */
function wasHandling(effect: Occurrence, request: Occurrence): boolean {
  return (
    effect.trace?.after_request === request.subject &&
    tabOf(effect) === tabOf(request) &&
    request.event.time <= effect.event.time
  );
}

/** A fetch that got no answer rejects with an error from the very place that made it. */
function isRejectionOf(effect: Occurrence, request: Occurrence): boolean {
  const [here, there] = [effect, request].map(({ location }) => location && formatLocation(location));
  const unanswered = request.event.type === "http" && request.event.data.status_code === 0;
  const near = Math.abs(effect.event.time - request.endedAt) <= ECHO_MS;
  return effect.event.type === "error" && unanswered && near && here !== undefined && here === there;
}

/** Frameworks show a server's error in the page too, and print a page's in the terminal. */
function echoes(effect: Occurrence, alert: Occurrence): boolean {
  const line = alert.message.split("\n", 1)[0]?.slice(0, 100) ?? "";
  const near = Math.abs(effect.event.time - alert.event.time) <= ECHO_MS;
  return near && line.length >= MIN_SHARED_MESSAGE && effect.message.includes(line);
}
