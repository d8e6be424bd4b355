import type { Timeline } from "../../core/timeline/timeline.ts";

const QUIET_MS = 5000;
const MIN_EVENTS = 2000;

/** The runtime collects as it allocates, so a daemon that falls quiet after a burst would keep the burst's garbage. */
export function collectWhenQuiet(timeline: Timeline): void {
  let [seen, collectedAt] = [0, 0];
  const check = (): void => {
    if (timeline.seq === seen && seen - collectedAt >= MIN_EVENTS) {
      collectedAt = seen;
      Bun.gc(true);
      // A collection alone keeps the emptied blocks and the compiled code, a fifth of the daemon's size.
      Bun.shrink();
    }
    seen = timeline.seq;
  };
  setInterval(check, QUIET_MS).unref();
}
