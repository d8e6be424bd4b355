import type { EventSource, EventType, TimelineEvent } from "../protocol/events.ts";
import { type EventFilter, EventLog } from "./event-log.ts";

const DEFAULT_CAPACITY = 1000;

type Listener = (event: TimelineEvent) => void;

/** Every source's events, with one sequence number and one clock. */
export class Timeline {
  readonly #logs = new Map<string, EventLog>();
  readonly #listeners = new Set<Listener>();
  #seq = 0;

  /** The number of the newest event: pass it later as `after` to get what has happened since. */
  get seq(): number {
    return this.#seq;
  }

  /** The source's log. It is kept across restarts of the source, unless the capacity changes. */
  open(source: EventSource, capacity: number = DEFAULT_CAPACITY): EventLog {
    const existing = this.#logs.get(keyOf(source));
    if (existing?.capacity === capacity) return existing;
    const log = new EventLog(source, capacity, {
      next: () => ++this.#seq,
      publish: (event) => {
        for (const listener of this.#listeners) listener(event);
      },
    });
    this.#logs.set(keyOf(source), log);
    return log;
  }

  discard(source: EventSource): void {
    this.#logs.delete(keyOf(source));
  }

  /** A project's events, oldest first. */
  events<Type extends EventType>(project: string, filter: EventFilter<Type> = {}): TimelineEvent<Type>[] {
    return [...this.#logs.values()]
      .filter((log) => log.source.project === project)
      .flatMap((log) => log.events(filter))
      .sort((a, b) => a.seq - b.seq);
  }

  /** The listener runs for every request that a proxy serves, so it must be cheap. Returns its undo. */
  subscribe(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

function keyOf({ project, kind, id }: EventSource): string {
  return `${project}\0${kind}\0${id}`;
}
