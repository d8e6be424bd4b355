import { join } from "node:path";
import type { TimelineEvent } from "../protocol/events.ts";
import { TARGET_DOWN } from "../proxy/health.ts";
import { type Occurrence, tabOf } from "./occurrence.ts";

/** What has happened since an error that bears on whether it still holds. */
export type Turn = TimelineEvent<"milestone" | "refresh">;

function sameSource({ source: a }: { source: Turn["source"] }, { source: b }: Turn): boolean {
  return a.kind === b.kind && a.id === b.id;
}

/** Cured for certain: the build has since succeeded, the process has started again, the target is back. */
export function isOver({ event, category }: Occurrence, turns: readonly Turn[]): boolean {
  if (event.type !== "alert" && category !== TARGET_DOWN) return false;
  if (event.type === "alert" && event.data.phase === "runtime") return false;
  return turns.some((turn) => {
    if (turn.type !== "milestone" || turn.seq < event.seq || !sameSource(event, turn)) return false;
    const { milestone, files, pattern } = turn.data;
    if (milestone === "started" || event.type !== "alert") return true;
    if (milestone === "reloaded") return event.data.phase === "startup";
    if (pattern && pattern !== event.data.pattern) return false;
    const broken = event.data.frame?.file;
    return event.data.phase === "build" && (!files || !broken || files.includes(broken));
  });
}

/** From code that has been replaced since, so it may or may not happen again. */
export function isOlder(occurrence: Occurrence, turns: readonly Turn[]): boolean {
  const { event, endedAt } = occurrence;
  const tab = tabOf(occurrence);
  return turns.some((turn) => {
    if (turn.type === "refresh") {
      const since = tab !== undefined && turn.tab === tab && turn.time > endedAt;
      return since && (turn.data.cause !== "rebuild" || wasEditedSince(occurrence));
    }
    const replacesCode =
      event.type === "alert" && event.data.phase === "runtime" && turn.data.milestone !== "built";
    return replacesCode && turn.seq > event.seq && sameSource(event, turn);
  });
}

function wasEditedSince({ event, location, endedAt }: Occurrence): boolean {
  return (
    location?.mapped === true && Bun.file(join(event.source.project, location.file)).lastModified > endedAt
  );
}
