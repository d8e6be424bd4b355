import type { Timeline } from "../../core/timeline/timeline.ts";

const CHECK_MS = 5000;
const MIN_EVENTS = 2000;
/** After how many quiet checks each is done. Shrinking also discards the compiled code, which slows the next burst. */
const AFTER = { collect: 1, shrink: 6 };

/** The runtime collects as it allocates, so a daemon that falls quiet after a burst would keep the burst's garbage. */
export function collectWhenQuiet(timeline: Timeline): void {
  let [seen, quiet, collectedAt, shrunkAt] = [0, 0, 0, 0];
  const check = (): void => {
    quiet = timeline.seq === seen ? quiet + 1 : 0;
    seen = timeline.seq;
    if (quiet >= AFTER.collect && seen - collectedAt >= MIN_EVENTS) {
      collectedAt = seen;
      Bun.gc(true);
    }
    if (quiet >= AFTER.shrink && seen - shrunkAt >= MIN_EVENTS) {
      shrunkAt = seen;
      Bun.shrink();
    }
  };
  setInterval(check, CHECK_MS).unref();
}
