import { isBuildError, isServerFailure } from "./causes.ts";
import { type Occurrence, rootOf } from "./occurrence.ts";

/** The page's clock is read off by the time that its messages take. */
export const CLOCK_SLACK_MS = 50;

/** An action's stretch of the timeline. */
export interface Stretch {
  /** The sequence numbers at which it began, and at which the page had come to rest. */
  after: number;
  until: number;
  beganAt: number;
}

/** What the action caused: not what a timer or something earlier set off, nor the traceback of that. */
export function causedIn({ after, until, beganAt }: Stretch, occurrences: Occurrence[]): Occurrence[] {
  const during = occurrences.filter(
    ({ event: { seq, type } }) => seq > after && (seq <= until || type === "error"),
  );
  const roots = new Set(during.map(rootOf));
  const isBystander = ({ event, trace }: Occurrence): boolean =>
    (event.seq <= after && event.type !== "alert") ||
    trace?.trigger === "background" ||
    (trace?.triggered_at ?? Infinity) < beganAt - CLOCK_SLACK_MS;
  const related = occurrences.filter((one) => roots.has(rootOf(one)));
  return without(related, isBystander).filter(({ event }) => event.seq > after);
}

/** Whether another account of it may still come: the traceback or the request of a failure, or the page's trace. */
export function awaitsWitness(occurrence: Occurrence, all: readonly Occurrence[]): boolean {
  const { event, cause, traceEvent } = occurrence;
  if (event.type === "alert") {
    const hasRequest = all.some((other) => isServerFailure(other) && rootOf(other) === rootOf(occurrence));
    return event.data.phase === "runtime" && !hasRequest;
  }
  const isFetch = event.type === "http" && event.data.request_headers["sec-fetch-dest"] === "empty";
  return isServerFailure(occurrence) && (!cause || (isFetch && traceEvent?.tab === undefined));
}

/** Drops the unwanted, and a server's error that only they led to. */
export function without(
  occurrences: Occurrence[],
  isUnwanted: (occurrence: Occurrence) => boolean,
): Occurrence[] {
  const unwanted = new Set(occurrences.filter(isUnwanted));
  const rest = occurrences.filter((one) => !unwanted.has(one));
  const theirRoots = new Set([...unwanted].map(rootOf).filter((root) => !isBuildError(root)));
  const ownRoots = new Set(rest.filter(({ event }) => event.type !== "alert").map(rootOf));
  return rest.filter((one) => ownRoots.has(rootOf(one)) || !theirRoots.has(rootOf(one)));
}
