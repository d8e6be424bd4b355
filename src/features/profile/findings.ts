import { oneLine } from "../../lib/text.ts";
import type { Cause, CauseKind } from "./causes.ts";
import type { Places } from "./places.ts";
import type { PageTrace } from "./trace.ts";

/** Which causes are worth the agent's time, and their wording. */

const MAX_CAUSES = 3;
/** The least that a cause must take to be named. What has no line of the app's must take more. */
const NOTICEABLE_MS: Partial<Record<CauseKind, number>> = {
  "repeated query": 0,
  "forced layout": 16,
  request: 300,
  library: 500,
  rendering: 500,
};
const USUAL_MS = 100;
const MIN_SHARE = 0.08;
/** Web Vitals calls a page's shifting good up to 0.1, and a first byte up to 800 ms. A score is ranked by that ratio. */
const SHIFT = { noticeable: 0.05, msPerPoint: 8000, afterImageMs: 300, max: 200 };
const DEV_SHARE = 0.3;

export function formatMs(ms: number): string {
  return ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${Math.round(ms)} ms`;
}

export async function shiftCauses({ shifts: given, requests }: PageTrace, places: Places): Promise<Cause[]> {
  // The engine misses an image that has only a width, so one that arrived just before the shift is looked for too.
  const shifts = await Promise.all(
    given.slice(0, SHIFT.max).map(async (shift) => {
      const arrived = requests.filter(
        ({ type, answered, end }) =>
          type === "Image" && answered <= shift.time && shift.time - end < SHIFT.afterImageMs,
      );
      const isSought = !shift.culprit && arrived.length > 0;
      return isSought ? { ...shift, culprit: await places.imageAmong(arrived.map(({ url }) => url)) } : shift;
    }),
  );
  const total = shifts.reduce((sum, { score }) => sum + score, 0);
  const groups = [...Map.groupBy(shifts, ({ culprit, moved }) => culprit ?? moved).entries()];
  const causes = groups.map(async ([node, same]): Promise<Cause[]> => {
    const score = same.reduce((sum, one) => sum + one.score, 0);
    if (score < SHIFT.noticeable) return [];
    const { name = "an element that is gone", source } = (node && (await places.ofElement(node))) || {};
    const by = score.toFixed(2);
    const how = same[0]?.culprit
      ? `has no size until it loads, and shifts the layout by ${by}`
      : `shifts by ${by}, as something near it appears or grows`;
    return [
      {
        kind: "layout shift",
        what: `${name} ${how}`,
        source,
        ms: score * SHIFT.msPerPoint,
        share: score / total,
      },
    ];
  });
  return (await Promise.all(causes)).flat();
}

export function noticeable(causes: Cause[], max: number = MAX_CAUSES): Cause[] {
  const isNoticeable = ({ kind, ms, share }: Cause): boolean =>
    kind !== "development build" &&
    ms >= (NOTICEABLE_MS[kind] ?? USUAL_MS) &&
    (share >= MIN_SHARE || kind === "repeated query");
  const named = causes.filter(isNoticeable).sort((a, b) => b.ms - a.ms);
  // A loop of queries is quick on a developer's few rows, and not on production's.
  const loops = named.filter(({ kind }) => kind === "repeated query").slice(0, 1);
  return [
    ...new Set([...named.slice(0, max - Number(loops.some((loop) => named.indexOf(loop) >= max))), ...loops]),
  ];
}

export function causeLines(causes: Cause[]): string[] {
  return causes.map(({ kind, what, source, ms, share }, at) => {
    const amount =
      kind === "layout shift"
        ? `${Math.round(share * 100)}% of the shifting`
        : `${Math.round(share * 100)}%, ${formatMs(ms)}`;
    return `${at + 1}. ${amount}: ${what}${source ? `\n   → ${oneLine(source, 160)}` : ""}`;
  });
}

export function developmentNote(causes: Cause[]): string | undefined {
  const parts = causes.filter(({ kind, ms }) => kind === "development build" && ms > 0);
  const [ms, share] = [
    parts.reduce((sum, one) => sum + one.ms, 0),
    parts.reduce((sum, one) => sum + one.share, 0),
  ];
  if (share < DEV_SHARE || ms < USUAL_MS) return undefined;
  return `The development build accounts for ${Math.round(share * 100)}%, ${formatMs(ms)} (${parts.map(({ what }) => what).join("; ")}). A production build has much less of that.`;
}

/** For a profile without a noticeable cause: where the time went that has no line of the app's, if that is much. */
export function remainderNote(causes: Cause[]): string | undefined {
  const [most] = causes.filter(({ kind, ms }) => kind !== "development build" && ms >= USUAL_MS);
  return most && `The largest part, ${formatMs(most.ms)}: ${most.what}.`;
}
