import { shortHash } from "../platform/paths.ts";
import { type ErrorEntry, formatLocation, type Incident } from "./entry.ts";
import { isOlder, type Turn } from "./lifetime.ts";
import { isPageLoad } from "./navigations.ts";
import { type Occurrence, rootOf } from "./occurrence.ts";

const MAX_EFFECTS = 5;

export function idOf({ source, category, message, location }: Occurrence): string {
  return `err-${shortHash([source, category, message, location && formatLocation(location)].join("\0")).slice(0, 6)}`;
}

/** Merges repeats, and puts each error under the one that caused it. Errors come first, then the newest. */
export function toIncidents(occurrences: readonly Occurrence[], turns: readonly Turn[]): Incident[] {
  const present = new Set(occurrences);
  const incidents = new Map<string, ErrorEntry[]>();
  const groups = Map.groupBy(occurrences, idOf);
  const depthOf = ({ cause }: Occurrence): number => (cause ? 1 + depthOf(cause) : 0);
  /** The latest time that an error happened decides where it stands. */
  const latest = (id: string): Occurrence => groups.get(id)?.at(-1) as Occurrence;
  const headOf = (id: string, seen: string[] = []): string => {
    const root = rootOf(latest(id));
    const rootId = present.has(root) ? idOf(root) : id;
    return rootId === id || seen.includes(rootId) ? id : headOf(rootId, [...seen, id]);
  };
  for (const [id, repeats] of [...groups].sort(([a], [b]) => depthOf(latest(a)) - depthOf(latest(b)))) {
    const members = incidents.get(headOf(id)) ?? [];
    incidents.set(headOf(id), [...members, toEntry(id, repeats, turns)]);
  }
  return [...incidents.values()].map(toIncident).sort(byUrgency);
}

function toEntry(id: string, repeats: Occurrence[], turns: readonly Turn[]): ErrorEntry {
  const last = repeats.at(-1) as Occurrence;
  const { source, severity, category, message, location, trace } = last;
  return {
    ...{ id, source, severity, category, message, location },
    page: pageOf(last) || undefined,
    count: repeats.length,
    lastSeen: last.endedAt,
    older: isOlder(last, turns),
    trigger: trace?.interaction,
  };
}

function pageOf(occurrence: Occurrence): string | undefined {
  const { event, traceEvent, subject } = occurrence;
  if (event.type !== "http" && event.type !== "diagnostic") return event.url;
  return traceEvent?.url ?? (isPageLoad(occurrence) && subject.startsWith("GET ") ? event.url : undefined);
}

function toIncident(members: ErrorEntry[]): Incident {
  const [head, ...effects] = members as [ErrorEntry, ...ErrorEntry[]];
  return {
    ...head,
    severity: members.some(({ severity }) => severity === "error") ? "error" : "warning",
    page: members.find(({ page }) => page)?.page,
    trigger: members.find(({ trigger }) => trigger)?.trigger,
    effects: effects.slice(0, MAX_EFFECTS),
  };
}

function lastOf(entries: ErrorEntry[]): number {
  return Math.max(...entries.map(({ lastSeen }) => lastSeen));
}

function byUrgency(a: Incident, b: Incident): number {
  const isWarning = ({ severity }: Incident): number => Number(severity === "warning");
  return isWarning(a) - isWarning(b) || lastOf([b, ...b.effects]) - lastOf([a, ...a.effects]);
}
