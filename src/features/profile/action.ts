import type { Reply } from "../../core/tool/context.ts";
import { oneLine, plural } from "../../lib/text.ts";
import { originOf } from "../inbox/origin.ts";
import { formatMs, noticeable, shiftCauses } from "./findings.ts";
import type { Figure } from "./history.ts";
import { actionPeriod, analyse, measure } from "./measurement.ts";
import { type Answer, askProfiler, installProfiler } from "./page-profiler.ts";
import { Places } from "./places.ts";
import { report } from "./report.ts";
import type { Scenario } from "./scenario.ts";

const MAX_WASTED = 2;
/** A few cheap renders are not worth a `memo`. */
const WASTE = { ms: 16, count: 100 };
const UNWATCHED = "Needless renders were not looked for: that takes a dev server with React or Vue 3.";

export async function profileAction({ context, name, key, steps, take }: Scenario): Promise<Reply> {
  const { tab, workspace } = context;
  using places = new Places(workspace, tab);
  const wasted: Answer<"takeRenders"> = [];
  let watched: number | undefined;
  // Each new document needs the watcher again.
  const watchRenders = async (): Promise<void> => {
    if (watched === tab.state.documents) return;
    watched = tab.state.documents;
    await installProfiler(tab);
    await askProfiler(tab, "watchRenders");
  };
  try {
    await Promise.all([watchRenders(), tab.coverage.deoptimise()]);
    const measurement = await measure(context, { quietMs: 0, awaitsLate: true }, async () => {
      for (const step of steps) {
        await watchRenders();
        await take(step);
        if (!tab.state.dialog) wasted.push(...((await askProfiler(tab, "takeRenders")) ?? []));
      }
    });
    const { page } = measurement;
    const analysis = await analyse(context, measurement, places, actionPeriod(measurement));
    const { slowest } = page;
    const during = (start: number, end: number): string => formatMs(analysis.lengthOf({ start, end }));
    const { start = 0, end = 0, handling = { start, end } } = slowest ?? {};
    const delay = slowest
      ? `its slowest ${slowest.type} is painted after ${during(start, end)} (${during(start, handling.start)} waiting, ${during(handling.start, handling.end)} in handlers, ${during(handling.end, end)} rendering)`
      : page.hasInput
        ? "Chrome did not time its input, as happens after explain until the page is reloaded"
        : "it has no click or key";
    const isUnwatched = !tab.state.dialog && (await askProfiler(tab, "hasUnwatchedComponents"));
    const count = wasted.reduce((sum, one) => sum + one.count, 0);
    const figures: Figure[] = [
      ...(slowest ? [{ name: "delay", unit: "ms", value: analysis.lengthOf(slowest) } as const] : []),
      { name: "busy", unit: "ms", value: analysis.totalMs },
      ...(isUnwatched ? [] : [{ name: "wasted renders", unit: "count", value: count } as const]),
    ];
    return await report(context, {
      key: `action ${key}`,
      head: `${name}: ${delay}; page and server are busy for ${formatMs(analysis.totalMs)}`,
      figures,
      causes: noticeable([...analysis.causes, ...(await shiftCauses(page, places))]),
      more: await wasteLines(context, wasted),
      unseen: isUnwatched && count === 0 ? UNWATCHED : undefined,
      measurement,
      analysis,
    });
  } finally {
    await askProfiler(tab, "stop");
  }
}

async function wasteLines(
  { workspace: { project, parts } }: Scenario["context"],
  wasted: Answer<"takeRenders">,
): Promise<string[]> {
  const totals = [...Map.groupBy(wasted, ({ component }) => component).values()].map((same) => ({
    ...(same[0] as (typeof wasted)[number]),
    count: same.reduce((sum, { count }) => sum + count, 0),
    ms: same.reduce((sum, { ms }) => sum + ms, 0),
  }));
  const worst = totals
    .filter(({ ms, count }) => ms >= WASTE.ms || count >= WASTE.count)
    .sort((a, b) => b.ms - a.ms);
  const lines = worst.map(async ({ component, count, ms, props, clues }) => {
    const { source } = await originOf(parts.sources, project, clues);
    const why =
      props.length > 0
        ? `the ${props.length > 1 ? "props" : "prop"} ${oneLine(props.join(", "), 80)} ${props.length > 1 ? "are" : "is"} made anew at each render`
        : "its parent rendered, with the same props";
    // Without a line of the app's it is a library's component, which the agent cannot change.
    return source
      ? [
          `${component} rendered ${plural(count, "time")} for nothing (${formatMs(ms)}): ${why}\n   → ${source}`,
        ]
      : [];
  });
  return (await Promise.all(lines)).flat().slice(0, MAX_WASTED);
}
