import { setTimeout as sleep } from "node:timers/promises";
import type { EventLocations } from "../../core/source/event-locations.ts";
import { digestOf } from "../../core/source/project-files.ts";
import { type EventSource, severityOf, type TimelineEvent, typesWith } from "../../core/timeline/events.ts";
import type { Timeline } from "../../core/timeline/timeline.ts";
import { unknownId } from "../../lib/failure.ts";
import { pollUntil } from "../../lib/waiting.ts";
import { linkCauses, linkPageLoads } from "./causes.ts";
import { type Incident, idOf, toIncidents } from "./incidents.ts";
import { isOver, stalenessOf, type Turn } from "./lifetime.ts";
import {
  type Fault,
  isBuildError,
  isTargetDown,
  type Occurrence,
  occurrenceOf,
  rootOf,
  tidy,
} from "./occurrence.ts";
import { awaitsWitness, causedBy, type StepSpan } from "./step-errors.ts";

/** How long a step's reply waits for a failed response's traceback, and for a traceback's response. */
const WITNESS_WAIT_MS = 400;
const WITNESS_POLL_MS = 25;
const MAX_READERS = 1000;
/** Besides faults, these are all the events that incidents are made from. */
const BEARING = new Set(["interaction", "refresh", "milestone", "measuring", "cleared"]);
/** A failed response may still be streaming its message for this long. */
const STREAMING_MS = 10_000;
/** An error's other half mostly comes within `ms`. A flood of errors gets one part in `idleFactor` of the daemon's time. */
const UPDATE = { ms: 50, idleFactor: 20 };

/** A project's current errors, kept until an event bears on them. */
interface Kept {
  revisions: number;
  current: Promise<Occurrence[]>;
  /** All of its incidents, with the digests of their files as they then were. */
  whole?: { digests: ReadonlyMap<string, string>; incidents: Incident[] };
}

export interface ErrorQuery {
  /** Only what happened after this sequence number, whatever caused it. */
  sinceSeq?: number;
  sinceTime?: number;
  /** Errors that are wanted however old they are. */
  alsoIds?: ReadonlySet<string>;
  from?: (source: EventSource) => boolean;
}

export interface StepErrors {
  incidents: Incident[];
  /** How many errors came up in the tab for the first time meanwhile, set off by something else. */
  unrelated: number;
}

/** A project's errors now, with all that led up to that. */
export interface Trail {
  incidents: Incident[];
  /** Oldest first, and also those that are over. */
  occurrences: Occurrence[];
  turns: Turn[];
}

/** How far a reader has got. `unread` are the errors that were new, and that a limit or a filter kept from it. */
export interface Cursor {
  seq: number;
  unread: ReadonlySet<string>;
}

/** The errors of processes, proxies and pages as one list of incidents, worked out from the timeline. */
export class ErrorFeed {
  readonly #cursors = new Map<string, Cursor>();
  readonly #kept = new Map<string, Kept>();
  /** The projects whose incidents are about to be brought up to date, or just have been. */
  readonly #updating = new Map<string, { isDue: boolean }>();

  constructor(
    private readonly timeline: Timeline,
    private readonly locations: EventLocations,
  ) {
    timeline.subscribe((event) => {
      const { project } = event.source;
      const update = this.#updating.get(project);
      if (!(this.#kept.has(project) || update?.isDue === false) || !bearsOnErrors(event)) return;
      this.#kept.delete(project);
      if (update) update.isDue = true;
      else void this.#update(project);
    });
  }

  async collect(project: string, query: ErrorQuery): Promise<Incident[]> {
    const { sinceSeq = 0, sinceTime = 0, alsoIds, from } = query;
    const isWhole = sinceSeq === 0 && sinceTime === 0 && !from;
    const kept = isWhole ? this.#keptFor(project) : undefined;
    if (
      kept?.whole &&
      Bun.deepEquals(kept.whole.digests, await digestsOf(project, kept.whole.digests.keys()))
    )
      return kept.whole.incidents;
    if (!isWhole && !alsoIds?.size && this.#faults(project, sinceSeq).length === 0) return [];
    const asked = (await (kept?.current ?? this.#current(project, from))).filter(
      (one) =>
        (one.event.seq > sinceSeq && one.endedAt >= sinceTime) || (alsoIds?.size && alsoIds.has(idOf(one))),
    );
    const wanted = withRoots(asked);
    const files = new Set(
      wanted.flatMap(({ location, digest }) => (digest && location ? location.file : [])),
    );
    const digests = await digestsOf(project, files);
    const clearings = this.timeline.events(project, { types: ["cleared"] });
    const incidents = toIncidents(wanted, this.#turns(project), (latest) =>
      stalenessOf(latest, idOf, digests, clearings),
    );
    if (kept) kept.whole = { digests, incidents };
    return incidents;
  }

  async trail(project: string): Promise<Trail> {
    const incidents = await this.collect(project, {});
    return { incidents, occurrences: await this.#occurrences(project), turns: this.#turns(project) };
  }

  /** What a step in `tab` caused, once the server has had its say. */
  async ofStep(project: string, tab: string, span: StepSpan): Promise<StepErrors> {
    if (!span.hangs && this.#faults(project, span.after).length === 0) return { incidents: [], unrelated: 0 };
    const hasProcess = this.#turns(project).some(({ source }) => source.kind === "process");
    let [all, caused]: [Occurrence[], Occurrence[]] = [[], []];
    const isWitnessed = async (): Promise<boolean> => {
      all = await this.#current(project);
      caused = causedBy(span, all);
      return !hasProcess || !caused.some((one) => awaitsWitness(one, all));
    };
    await pollUntil(isWitnessed, { timeoutMs: WITNESS_WAIT_MS, intervalMs: WITNESS_POLL_MS });
    const inTab = all.filter((one) => one.tab === tab && one.event.type === "error");
    const known = new Set(
      inTab.filter((one) => one.event.seq <= span.after || one.step === span.id).map(idOf),
    );
    const unrelated = new Set(inTab.map(idOf)).difference(known).size;
    return { incidents: toIncidents(withRoots(caused), this.#turns(project)), unrelated };
  }

  cursorOf(reader: string): Cursor {
    return this.#cursors.get(reader) ?? { seq: 0, unread: new Set() };
  }

  setCursor(reader: string, cursor: Cursor): void {
    this.#cursors.delete(reader);
    this.#cursors.set(reader, cursor);
    if (this.#cursors.size > MAX_READERS) this.#cursors.delete(this.#cursors.keys().next().value as string);
  }

  /** The last time that an error happened, in a tab if it ever did, with its causes and effects. It may be over. */
  async recall(project: string, id: string): Promise<{ incident: Incident; members: Occurrence[] }> {
    const all = await this.#occurrences(project);
    // A failed request is listed before its tab has told which line made it.
    const repeats = all.filter((one) => idOf(one) === id || idOf({ ...one, location: undefined }) === id);
    const seenInTabs = new Set(all.filter(({ tab }) => tab !== undefined).map(rootOf));
    const wanted = repeats.findLast((one) => seenInTabs.has(rootOf(one))) ?? repeats.at(-1);
    if (!wanted) throw unknownId("error", id, [...new Set(all.map(idOf))].slice(-10), "See get_errors.");
    const members = all.filter((one) => rootOf(one) === rootOf(wanted));
    return { incident: toIncidents(members, [])[0] as Incident, members };
  }

  /** Works the incidents out as the events come, so that a query finds them ready. */
  async #update(project: string): Promise<void> {
    const update = { isDue: true };
    this.#updating.set(project, update);
    await sleep(UPDATE.ms, undefined, { ref: false });
    while (update.isDue) {
      update.isDue = false;
      const startedAt = performance.now();
      // The query that meets the same fault reports it.
      await this.collect(project, {}).catch(() => {});
      const pause = Math.max(UPDATE.ms, (performance.now() - startedAt) * UPDATE.idleFactor);
      await sleep(pause, undefined, { ref: false });
    }
    this.#updating.delete(project);
  }

  #faults(project: string, after: number): Fault[] {
    return this.timeline.events(project, { types: typesWith("fault"), after, faultsOnly: true });
  }

  #turns(project: string): Turn[] {
    return this.timeline.events(project, { types: ["milestone", "refresh"] });
  }

  #keptFor(project: string): Kept {
    const { revisions } = this.timeline;
    const known = this.#kept.get(project);
    if (known?.revisions === revisions) return known;
    const kept = { revisions, current: this.#rebuild(project) };
    const forget = (): unknown => this.#kept.get(project) === kept && this.#kept.delete(project);
    // These two change with no event to tell of it.
    const isMeasuring = this.timeline
      .events(project, { types: ["measuring"] })
      .some(({ data }) => !data.until);
    const isStreaming = ({ event }: Occurrence): boolean =>
      event.type === "http" && Date.now() - event.time < STREAMING_MS && !event.data.response_body;
    if (!isMeasuring) this.#kept.set(project, kept);
    kept.current.then((all) => all.some(isStreaming) && forget(), forget);
    return kept;
  }

  #current(project: string, from?: ErrorQuery["from"]): Promise<Occurrence[]> {
    return from ? this.#rebuild(project, from) : this.#keptFor(project).current;
  }

  async #rebuild(project: string, from?: ErrorQuery["from"]): Promise<Occurrence[]> {
    const [all, turns] = [await this.#occurrences(project, from), this.#turns(project)];
    return all.filter((one) => !isOver(one, turns) && !isOver(rootOf(one), turns));
  }

  async #occurrences(project: string, from: ErrorQuery["from"] = () => true): Promise<Occurrence[]> {
    const find = (seq: number): TimelineEvent<"http"> | undefined => this.timeline.find(project, "http", seq);
    const occurrences = this.#faults(project, 0).flatMap(
      (fault) => (from(fault.source) && occurrenceOf(fault, find)) || [],
    );
    linkPageLoads(occurrences, this.timeline.events(project, { types: ["interaction", "refresh"] }));
    for (const occurrence of occurrences) {
      const { event, request } = occurrence;
      // A target that is down is one error, whichever lines ask for it.
      if (isTargetDown(occurrence)) continue;
      const { location, digest, causes = [] } = await this.locations.of(request ?? event);
      const inner = event.type === "error" ? event.data.causes : undefined;
      occurrence.location = location;
      occurrence.digest = digest;
      occurrence.inner = inner?.map(({ message }, at) => ({ message: tidy(message), location: causes[at] }));
    }
    locateRetries(occurrences);
    linkCauses(occurrences);
    const causes = new Set(occurrences.map(({ cause }) => cause));
    return this.#withoutOwnLoads(
      project,
      occurrences.filter((one) => !one.isEcho || causes.has(one)),
    );
  }

  /** Drops the requests made while agnt measured pages that no tab says it made, and what only they led to. */
  #withoutOwnLoads(project: string, occurrences: Occurrence[]): Occurrence[] {
    const spells = this.timeline.events(project, { types: ["measuring"] });
    const isOwn = ({ event, tab }: Occurrence): boolean =>
      event.type === "http" &&
      tab === undefined &&
      spells.some(
        ({ source, time, data }) =>
          source === event.source && time <= event.time && event.time <= (data.until ?? Infinity),
      );
    const rest = occurrences.filter((one) => !isOwn(one));
    const ownRoots = new Set(
      occurrences
        .filter(isOwn)
        .map(rootOf)
        .filter((root) => !isBuildError(root)),
    );
    const otherRoots = new Set(rest.filter(({ event }) => event.type !== "alert").map(rootOf));
    return rest.filter((one) => otherRoots.has(rootOf(one)) || !ownRoots.has(rootOf(one)));
  }
}

/** A request that broke off has no severity of its own, but a proxy's diagnostic takes its tab and line. */
function bearsOnErrors(event: TimelineEvent): boolean {
  return (
    BEARING.has(event.type) ||
    severityOf(event) !== undefined ||
    (event.type === "http" && event.data.error !== undefined)
  );
}

async function digestsOf(project: string, files: Iterable<string>): Promise<Map<string, string>> {
  return new Map(
    await Promise.all([...files].map(async (file) => [file, await digestOf(project, file)] as const)),
  );
}

/** A cause is told with its effects, however long before them it was printed. Oldest first. */
function withRoots(occurrences: Occurrence[]): Occurrence[] {
  return [...new Set([...occurrences, ...occurrences.map(rootOf)])].sort((a, b) => a.event.seq - b.event.seq);
}

/** A library that repeats a failed request does so from no line of the app's, and it is still the same failure. */
function locateRetries(occurrences: Occurrence[]): void {
  const inSteps = occurrences.filter(({ event, step }) => event.type === "http" && step);
  for (const repeats of Map.groupBy(inSteps, ({ step, message }) => `${step} ${message}`).values()) {
    const { location, digest } = repeats.find((one) => one.location) ?? {};
    for (const one of repeats.filter((own) => !own.location)) Object.assign(one, { location, digest });
  }
}
