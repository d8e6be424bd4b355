import type { EventData, EventSource, EventType, TimelineEvent } from "../protocol/events.ts";
import { isFailedRequest } from "./noise.ts";
import { Ring } from "./ring.ts";

export interface EventFilter<Type extends EventType = EventType> {
  types?: readonly Type[];
  /** Only events with a higher sequence number. */
  after?: number;
  /** Only what may be a fault: no successful requests, and no logs below `warn`. */
  faultsOnly?: boolean;
}

export interface EventPlace {
  url?: string;
  tab?: string;
  time?: number;
}

export interface LogStats {
  total_entries: number;
  available_entries: number;
  max_size: number;
  dropped: number;
}

export interface Sequencer {
  next(): number;
  publish(event: TimelineEvent): void;
}

/** Faults get rings apart from the routine events of their type, so that no flood evicts them. */
function kindOf(event: TimelineEvent): string {
  if (event.type === "http") {
    if (!isFailedRequest(event)) return "http:routine";
    return event.data.status_code >= 400 && event.data.status_code < 500 ? "http:4xx" : "http";
  }
  if (event.type === "custom" && (event.data.level === "debug" || event.data.level === "info")) {
    return "custom:routine";
  }
  return event.type;
}

/** The events of one process, proxy or browser, with a bounded ring for each kind. */
export class EventLog {
  readonly #rings = new Map<string, { type: EventType; ring: Ring<TimelineEvent> }>();

  constructor(
    readonly source: EventSource,
    readonly capacity: number,
    private readonly sequencer: Sequencer,
  ) {}

  record<Type extends EventType>(
    type: Type,
    data: EventData[Type],
    place: EventPlace = {},
  ): TimelineEvent<Type> {
    const { url = "", tab, time = Date.now() } = place;
    const event = {
      seq: this.sequencer.next(),
      time,
      source: this.source,
      type,
      url,
      tab,
      data,
    } as TimelineEvent;
    const kind = kindOf(event);
    let entry = this.#rings.get(kind);
    if (!entry) {
      entry = { type, ring: new Ring(this.capacity) };
      this.#rings.set(kind, entry);
    }
    entry.ring.push(event);
    this.sequencer.publish(event);
    return event as TimelineEvent<Type>;
  }

  /** Oldest first. */
  events<Type extends EventType>({
    types,
    after = 0,
    faultsOnly,
  }: EventFilter<Type> = {}): TimelineEvent<Type>[] {
    const found: TimelineEvent[] = [];
    for (const [kind, { type, ring }] of this.#rings) {
      if (types && !types.includes(type as Type)) continue;
      if (faultsOnly && kind.endsWith(":routine")) continue;
      for (const event of ring.newestFirst()) {
        if (event.seq <= after) break;
        found.push(event);
      }
    }
    return found.sort((a, b) => a.seq - b.seq) as TimelineEvent<Type>[];
  }

  stats(types: readonly EventType[]): LogStats {
    const rings = [...this.#rings.values()].filter(({ type }) => types.includes(type));
    const total = rings.reduce((sum, { ring }) => sum + ring.total, 0);
    const available = rings.reduce((sum, { ring }) => sum + ring.size, 0);
    return {
      total_entries: total,
      available_entries: available,
      max_size: this.capacity * Math.max(1, rings.length),
      dropped: total - available,
    };
  }

  clear(): void {
    this.#rings.clear();
  }
}
