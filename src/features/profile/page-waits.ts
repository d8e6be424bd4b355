import type { Wait } from "../../core/tabs/page-profile.ts";
import type { ManagedTab } from "../browser/chromium/managed-tab.ts";
import { merged, type Suspect } from "./causes.ts";
import { formatMs } from "./findings.ts";
import { askProfiler } from "./page-profiler.ts";
import type { Places } from "./places.ts";
import type { Span } from "./trace.ts";

/** The timers, sockets and workers that kept content from showing. */

/** The page's own work between the end of one thing and the next that it leads to. */
const MAX_GAP_MS = 120;
/** The page's clock and the trace's differ by this much. */
const SKEW_MS = 15;
const LATE_MS = 500;
const AWAITED: Record<Wait["kind"], string> = {
  timer: "a timer",
  socket: "an answer on a WebSocket",
  worker: "an answer from a worker",
};

/** The times are epoch milliseconds. */
export interface PageWaits {
  ended: (Wait & Span)[];
  open: Wait[];
  /** When new text appeared after an input. */
  changes: number[];
}

export async function readWaits(tab: ManagedTab): Promise<PageWaits> {
  const { now = 0, waits = [], changes = [] } = (await askProfiler(tab, "waits")) ?? {};
  const offset = Date.now() - now;
  return {
    ended: waits.flatMap(({ start, end = Infinity, ...wait }) =>
      end <= now ? { ...wait, start: start + offset, end: end + offset } : [],
    ),
    open: waits.filter(({ end = Infinity }) => end > now),
    changes: changes.map((time) => time + offset),
  };
}

/** The waits that content followed at one of the times `shown`: at once, or by way of `others`, such as requests. */
export function leadingTo<Link extends Span>(shown: number[], waits: Link[], others: Span[]): Link[] {
  const [times, leading] = [[...shown], new Set<Span>()];
  for (const span of [...waits, ...others].sort((a, b) => b.end - a.end)) {
    // A task changes the page before it ends.
    const earliest = waits.includes(span as Link) ? span.end - SKEW_MS : span.start;
    if (!times.some((time) => time >= earliest && time <= span.end + MAX_GAP_MS)) continue;
    times.push(span.start);
    leading.add(span);
  }
  return waits.filter((wait) => leading.has(wait));
}

export async function waitSuspects(waits: PageWaits["ended"], places: Places): Promise<Suspect[]> {
  const suspects = waits.map(async ({ kind, stack, start, end }): Promise<Suspect> => {
    const source = await places.ofStack(stack);
    const isLibrarys = kind === "timer" && !source;
    return {
      kind: isLibrarys ? "library" : "wait",
      what: `the page waits for ${AWAITED[kind]}${isLibrarys ? " of a library's" : ""}`,
      source,
      claims: [{ start, end }],
    };
  });
  return merged(await Promise.all(suspects));
}

/** Whether the app waited for a message that brought no new text cannot be told, so such a message is no cause. */
export async function messageNote(
  { open, ended }: PageWaits,
  counted: Wait[],
  places: Places,
): Promise<string | undefined> {
  const late = ended.filter((wait) => !counted.includes(wait) && wait.end - wait.start >= LATE_MS);
  const wait = [...open, ...late].find(({ kind }) => kind !== "timer");
  if (!wait) return undefined;
  const source = await places.ofStack(wait.stack);
  const answer =
    wait.end === undefined
      ? "had no answer by the end"
      : `was answered after ${formatMs(wait.end - wait.start)}`;
  return `A message ${wait.kind === "socket" ? "on a WebSocket" : "to a worker"} ${answer}${source ? ` (${source})` : ""}.`;
}
