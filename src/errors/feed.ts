import type { EventSource, TimelineEvent } from "../protocol/events.ts";
import { unknownId } from "../protocol/failure.ts";
import { TARGET_DOWN } from "../proxy/health.ts";
import type { ProxyManager } from "../proxy/manager.ts";
import type { Timeline } from "../timeline/timeline.ts";
import { awaitsWitness, CLOCK_SLACK_MS, causedIn, without } from "./bystanders.ts";
import { linkCauses } from "./causes.ts";
import type { Incident, SourceLocation } from "./entry.ts";
import { type Frame, framesOf, isApplicationCode } from "./frames.ts";
import { idOf, toIncidents } from "./incidents.ts";
import { isOver, type Turn } from "./lifetime.ts";
import { Locator } from "./locator.ts";
import { traceNavigations } from "./navigations.ts";
import {
  attachTraces,
  FAULT_TYPES,
  type Fault,
  type Occurrence,
  occurrencesOf,
  rootOf,
  tabOf,
} from "./occurrence.ts";
import { Scripts } from "./scripts.ts";
import { type Reproduction, stepsIn } from "./steps.ts";

/** How long an action's reply waits for a failed response's traceback, and for the page's account of it. */
const WITNESS_WAIT_MS = 400;
const WITNESS_POLL_MS = 25;
const FLUSH_WAIT_MS = 500;
const MAX_CURSORS = 1000;

export interface ErrorQuery {
  /** What an action caused, which began at this sequence number. A background poll's failures are left out. */
  after?: number;
  /** Only what happened after this sequence number, whatever caused it. */
  sinceSeq?: number;
  sinceTime?: number;
  from?: (source: EventSource) => boolean;
}

export interface RecalledError extends Reproduction {
  incident: Incident;
}

/** The errors of processes, proxies and pages as one list of incidents: a query over the timeline. */
export class ErrorFeed {
  readonly #timeline: Timeline;
  readonly #proxies: ProxyManager;
  readonly #locator: Locator;
  readonly #locations = new WeakMap<TimelineEvent, Promise<SourceLocation | undefined>>();
  readonly #cursors = new Map<string, number>();

  constructor({ timeline, proxies }: { timeline: Timeline; proxies: ProxyManager }) {
    this.#timeline = timeline;
    this.#proxies = proxies;
    const scripts = new Scripts((project) => proxies.list(project));
    this.#locator = new Locator(scripts);
    timeline.subscribe((event) => {
      if (event.type === "refresh" || event.type === "milestone") scripts.forget();
      // Mapped at once: after the next edit, the same position would mean another line.
      const location = this.#startLocating(event);
      if (location)
        this.#locations.set(
          event,
          location.catch(() => undefined),
        );
    });
  }

  async collect(project: string, query: ErrorQuery): Promise<Incident[]> {
    const { after, sinceSeq = after ?? 0, sinceTime = 0, from = () => true } = query;
    if (this.#faults(project, sinceSeq).length === 0) return [];
    const turns = (): Turn[] => this.#timeline.events(project, { types: ["milestone", "refresh"] });
    const current = async (): Promise<Occurrence[]> => {
      const [all, since] = [await this.#occurrences(project, from), turns()];
      return all.filter((one) => !isOver(one, since) && !isOver(rootOf(one), since));
    };
    const asked =
      after === undefined
        ? (await current()).filter(({ event, endedAt }) => event.seq > sinceSeq && endedAt >= sinceTime)
        : await this.#causedSince(project, after, current);
    // A cause is told with its effects, however long before them it was printed.
    const wanted = new Set([...asked, ...asked.map(rootOf)]);
    return toIncidents(
      [...wanted].sort((a, b) => a.event.seq - b.event.seq),
      turns(),
    );
  }

  /** The sequence number at which `reader` last asked, which is now moved to the present. */
  advance(reader: string): number {
    const previous = this.#cursors.get(reader) ?? 0;
    this.#cursors.delete(reader);
    this.#cursors.set(reader, this.#timeline.seq);
    if (this.#cursors.size > MAX_CURSORS) this.#cursors.delete(this.#cursors.keys().next().value as string);
    return previous;
  }

  /** The project's line for a position in a served script. Nothing, where that is a library's code. */
  locate(project: string, frame: Frame): Promise<SourceLocation | undefined> {
    return isApplicationCode(frame.url) ? this.#locator.locate(project, frame) : Promise.resolve(undefined);
  }

  /** An error, also one that is over, with the page and the steps that last led to it. `url` is empty if none did. */
  async recall(project: string, id: string): Promise<RecalledError> {
    const all = await this.#occurrences(project, () => true);
    const repeats = all.filter((one) => idOf(one) === id);
    const seenInTabs = new Set(all.filter((one) => tabOf(one) !== undefined).map(rootOf));
    const wanted = repeats.findLast((one) => seenInTabs.has(rootOf(one))) ?? repeats.at(-1);
    if (!wanted) throw unknownId("error", id, [...new Set(all.map(idOf))].slice(-10), "See get_errors.");
    const members = all.filter((one) => rootOf(one) === rootOf(wanted));
    const [incident] = toIncidents(members, []) as [Incident];
    const inTabs = members.filter((one) => tabOf(one) !== undefined);
    const inTab = inTabs.findLast(({ trace }) => trace?.interaction) ?? inTabs.at(-1);
    if (inTab) {
      const events = this.#timeline.events(project, { types: ["interaction", "refresh", "action"] });
      const { traceEvent: lead, endedAt } = inTab;
      // A page that failed to load is where its steps end, and not where they start.
      const isEarlier = ({ seq, time }: TimelineEvent): boolean =>
        lead?.type === "interaction" ? seq <= lead.seq : time <= endedAt + CLOCK_SLACK_MS;
      const history = events.filter((event) => event.tab === tabOf(inTab) && isEarlier(event));
      return { incident, ...stepsIn(history, incident.page ?? "") };
    }
    // Opening an address repeats only a GET.
    const opened = members.find(({ event }) => event.type === "http" && event.data.method === "GET")?.event;
    const proxy = opened && this.#proxies.get(project, opened.source.id);
    return { incident, url: proxy ? new URL(proxy.localUrl).origin + opened.url : "", steps: [] };
  }

  #faults(project: string, after: number): Fault[] {
    return this.#timeline.events(project, { types: FAULT_TYPES, after, faultsOnly: true });
  }

  async #occurrences(project: string, from: (source: EventSource) => boolean): Promise<Occurrence[]> {
    const faults = this.#faults(project, 0).filter(({ source }) => from(source));
    const occurrences = occurrencesOf(faults);
    attachTraces(occurrences, this.#timeline.events(project, { types: ["trace"] }));
    traceNavigations(occurrences, this.#timeline.events(project, { types: ["interaction", "refresh"] }));
    for (const occurrence of occurrences) {
      const { event, traceEvent, category } = occurrence;
      // A target that is down is one error, whichever lines ask for it.
      if (category === TARGET_DOWN) continue;
      const own = await this.#locations.get(event);
      const traced = traceEvent && (await this.#locations.get(traceEvent));
      occurrence.location = own?.mapped || !traced?.mapped ? (own ?? traced) : traced;
    }
    linkCauses(occurrences);
    return without(occurrences, this.#isOwnLoad(project));
  }

  #startLocating(event: TimelineEvent): Promise<SourceLocation | undefined> | undefined {
    const { project } = event.source;
    if (event.type === "alert") return this.#locator.ofAlert(project, event.data);
    if (event.type !== "error" && event.type !== "trace" && event.type !== "http") return undefined;
    const frames = event.data.stack ? framesOf(event.data.stack) : [];
    if (event.type === "error" && event.data.kind === "exception" && frames.length === 0) {
      const { source: url, lineno: line, colno: column = 1 } = event.data;
      if (url && line && isApplicationCode(url)) frames.push({ url, line, column });
    }
    return frames.length > 0 ? this.#locator.firstInApp(project, frames) : undefined;
  }

  /** What the action that began at `after` caused, once the server and the pages have had their say. */
  async #causedSince(
    project: string,
    after: number,
    current: () => Promise<Occurrence[]>,
  ): Promise<Occurrence[]> {
    const beganAt = this.#timeline.events(project, { types: ["action"], after })[0]?.time ?? 0;
    const stretch = { after, until: this.#timeline.seq, beganAt };
    for (const deadline = Date.now() + WITNESS_WAIT_MS; ; await Bun.sleep(WITNESS_POLL_MS)) {
      const tabs = this.#proxies.list(project).flatMap((proxy) => proxy.tabs.connected());
      await Promise.all(tabs.map((tab) => tab.flush(FLUSH_WAIT_MS)));
      const all = await current();
      const caused = causedIn(stretch, all);
      if (Date.now() >= deadline || !caused.some((one) => awaitsWitness(one, all))) return caused;
    }
  }

  /** A request made while agnt was measuring pages, that no tab of the user's says it made. */
  #isOwnLoad(project: string): (occurrence: Occurrence) => boolean {
    const spells = this.#timeline.events(project, { types: ["measuring"] });
    return ({ event, trace }) =>
      event.type === "http" &&
      !trace &&
      spells.some(
        ({ source, time, data }) =>
          source === event.source && time <= event.time && event.time <= (data.until ?? Infinity),
      );
  }
}
