import type { PageEvent, PageEventType } from "../../protocol/channel.ts";
import { later, now } from "./natives.ts";

/** How many events of each type wait for the socket; past it the oldest go. */
const MAX_QUEUED = 200;
const BATCH_SIZE = 250;
const URGENT_MS = 10;
const ROUTINE_MS = 250;

/** Events on their way to the daemon, sent in batches. */
export class Outbox {
  private readonly queues = new Map<PageEventType, PageEvent[]>();
  private dueAt = Infinity;

  /** `send` gives false while there is no connection. */
  constructor(private readonly send: (events: PageEvent[]) => boolean) {}

  add(event: PageEvent): void {
    const queue = this.queues.get(event.type) ?? [];
    this.queues.set(event.type, queue);
    if (queue.push(event) > MAX_QUEUED) queue.shift();
    const delay = event.type === "mutation" || event.type === "interaction" ? ROUTINE_MS : URGENT_MS;
    if (now() + delay >= this.dueAt) return;
    this.dueAt = now() + delay;
    later(() => this.flush(), delay);
  }

  flush(): void {
    this.dueAt = Infinity;
    if (this.queues.size === 0 || !this.send([])) return;
    const events = this.drain();
    while (events.length > 0) this.send(events.splice(0, BATCH_SIZE));
  }

  drain(): PageEvent[] {
    const events = [...this.queues.values()].flat().sort((a, b) => a.time - b.time);
    this.queues.clear();
    return events;
  }
}
