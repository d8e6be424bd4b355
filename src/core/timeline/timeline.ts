import { type EventFilter, EventLog } from "./event-log.ts";
import type { Cause, EventSource, EventType, TimelineEvent } from "./events.ts";

const DEFAULT_CAPACITY = 1000;

type Listener = (event: TimelineEvent) => void;

/** Every source's events, with one sequence number and one clock. */
export class Timeline {
  readonly #logs = new Map<string, EventLog>();
  readonly #listeners = new Set<Listener>();
  /** For each port of agnt's that stands in for a server's, that port. An event has the address that the app wrote. */
  readonly aliases = new Map<number, number>();
  /** For each project, `seq` when a proxy's log was last emptied. */
  readonly #emptied = new Map<string, number>();
  #seq = 0;
  #revisions = 0;

  /** The number of the newest event: pass it later as `after` to get what has happened since. */
  get seq(): number {
    return this.#seq;
  }

  /** Rises with each change of which no listener hears: a log is emptied or replaced, or an event is `revised`. */
  get revisions(): number {
    return this.#revisions;
  }

  /** The source's log. It is kept across restarts of the source, unless the capacity changes. */
  open(source: EventSource, capacity: number = DEFAULT_CAPACITY): EventLog {
    const existing = this.#logs.get(keyOf(source));
    if (existing?.capacity === capacity) return existing;
    const log = new EventLog(source, capacity, {
      next: () => ++this.#seq,
      unaliased: (url) => this.unaliased(url),
      cleared: () => this.#noteEmptied(source),
      publish: (event) => {
        for (const listener of this.#listeners) listener(event);
      },
    });
    if (existing) this.#noteEmptied(source);
    else this.#revisions++;
    this.#logs.set(keyOf(source), log);
    return log;
  }

  unaliased(url: string): string {
    if (this.aliases.size === 0 || url.startsWith("/")) return url;
    return url.replace(
      /(?<=^\w+:\/\/(?:localhost|127\.0\.0\.1):)\d+/,
      (port) => `${this.aliases.get(Number(port)) ?? port}`,
    );
  }

  discard(source: EventSource): void {
    this.#noteEmptied(source);
    this.#logs.delete(keyOf(source));
  }

  /** A project's events, oldest first. */
  events<Type extends EventType>(project: string, filter: EventFilter<Type> = {}): TimelineEvent<Type>[] {
    return [...this.#logs.values()]
      .filter((log) => log.source.project === project)
      .flatMap((log) => log.events(filter))
      .sort((a, b) => a.seq - b.seq);
  }

  find<Type extends EventType>(project: string, type: Type, seq: number): TimelineEvent<Type> | undefined {
    for (const log of this.#logs.values()) {
      const event = log.source.project === project ? log.find(type, seq) : undefined;
      if (event) return event;
    }
    return undefined;
  }

  /** Adds what a tab has since told of an event, such as the step that made a request. */
  amend(event: TimelineEvent, { page, ...cause }: Cause & { page?: string }): void {
    Object.assign(event, cause, { page: page && this.#logs.get(keyOf(event.source))?.maskUrl(page) });
    for (const listener of this.#listeners) listener(event);
  }

  /** Call it after adding to an event's data, so that nothing that was worked out from the old data is kept. */
  revised(): void {
    this.#revisions++;
  }

  /** Whether any event of these types has been evicted in the project. */
  hasDropped(project: string, types: readonly EventType[]): boolean {
    return [...this.#logs.values()].some(
      (log) => log.source.project === project && log.stats(types).dropped > 0,
    );
  }

  /** Whether a proxy's log, which has its pages' events, was emptied after the event numbered `seq`. */
  wasEmptiedAfter(project: string, seq: number): boolean {
    return (this.#emptied.get(project) ?? 0) > seq;
  }

  /** The listener gets each new or amended event, so also every request, and must be cheap. Returns its undo. */
  subscribe(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #noteEmptied({ kind, project }: EventSource): void {
    this.#revisions++;
    if (kind === "proxy") this.#emptied.set(project, this.#seq);
  }
}

function keyOf({ project, kind, id }: EventSource): string {
  return `${project}\0${kind}\0${id}`;
}
