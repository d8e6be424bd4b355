import { rm } from "node:fs/promises";
import { maskUrl } from "../../core/timeline/masking.ts";
import type { Reply } from "../../core/tool/context.ts";
import { Failure } from "../../lib/failure.ts";
import { oneLine, plural } from "../../lib/text.ts";
import type { ManagedTab } from "../browser/chromium/managed-tab.ts";
import type { BrowserContext, TabContext } from "../browser/context.ts";
import { load } from "../browser/pool.ts";
import type { Cause } from "./causes.ts";
import { noticeable, shiftCauses } from "./findings.ts";
import { type Figure, formatFigure } from "./history.ts";
import { untilIdle } from "./idle.ts";
import { type Analysis, analyse, loadPeriod, type Measurement, measure } from "./measurement.ts";
import { Places } from "./places.ts";
import { report } from "./report.ts";

const RUNS = 3;
const LOAD_MS = 60_000;
/** An app may ask for its data well after the load. */
const QUIET_MS = 400;
/** Another run starts only while the whole is likely to stay under this, or under the caller's own limit. */
const BUDGET_MS = 20_000;

interface Run {
  measurement: Measurement;
  analysis: Analysis;
  shifts: Cause[];
  figures: Figure[];
  /** Whether its content came after the page had gone idle. */
  wasLate: boolean;
}

export function profileLoad(outer: BrowserContext, url: string): Promise<Reply> {
  const run = async (tab: ManagedTab): Promise<Reply> => {
    const context = { ...outer, tab };
    const deadline = Date.now() + outer.allow(BUDGET_MS);
    // A dev server compiles a page when it is first asked for.
    await untilIdle(context, QUIET_MS, () => visit(context, url));
    await tab.ask(tab.session.send("Network.setCacheDisabled", { cacheDisabled: true }));
    const runs: Run[] = [];
    for (let ms = 0; runs.length < RUNS && (runs.length === 0 || Date.now() + 1.5 * ms < deadline); ) {
      const startedAt = Date.now();
      // Many libraries set timers that nothing waits for, so only the first run stays to see.
      runs.push(await loadOnce(context, url, runs[0]?.wasLate ?? true));
      ms = Date.now() - startedAt;
    }
    const readyOf = ({ analysis: { window } }: Run): number => window.end - window.start;
    const median = runs.toSorted((a, b) => readyOf(a) - readyOf(b))[(runs.length - 1) >> 1] as Run;
    await Promise.all(
      runs.flatMap((one) =>
        one === median ? [] : one.measurement.server.files.map((file) => rm(file, { force: true })),
      ),
    );
    const figures = median.figures.map((figure) => {
      const values = runs.flatMap((one) => one.figures.find(({ name }) => name === figure.name)?.value ?? []);
      return { ...figure, spread: Math.max(...values) - Math.min(...values) };
    });
    const { pathname, search } = new URL(tab.url);
    const name = oneLine(maskUrl(pathname + search), 100);
    const how = runs.length > 1 ? `the median of ${plural(runs.length, "load")}` : "one load";
    const head = `${name}: ${figures.map((one) => `${one.name} ${formatFigure(one)}`).join(", ")} (${how}, without cache)`;
    // Time that nothing accounts for is part of the wait too.
    const shares = median.analysis.causes.map((cause) => ({ ...cause, share: cause.ms / readyOf(median) }));
    const analysis = { ...median.analysis, causes: shares };
    const causes = noticeable([...shares, ...median.shifts]);
    return report(context, {
      ...median,
      analysis,
      key: `load ${new URL(url).hostname}${name}`,
      head,
      figures,
      causes,
      unexplainedMs: analysis.lengthOf(analysis.window) - analysis.totalMs,
    });
  };
  return outer.pool.withScratchPage(outer.caller, run, { recorded: true });
}

async function visit({ tab, allow, signal }: TabContext<ManagedTab>, url: string): Promise<void> {
  signal.throwIfAborted();
  await load(tab, url, allow(LOAD_MS));
  const { status = 200, dialog } = tab.state;
  if (dialog)
    throw new Failure("The page opens a dialog as it loads, which stops it. Remove that to profile it.");
  if (status >= 400)
    throw new Failure(`${maskUrl(url)} answered ${status}, so there is no page to profile. See get_errors.`);
}

async function loadOnce(context: TabContext<ManagedTab>, url: string, awaitsLate: boolean): Promise<Run> {
  const { tab, workspace } = context;
  // The next load must not have the last one's page in its trace, and must be a load also where the URL has a hash.
  await load(tab, "about:blank", context.allow(LOAD_MS));
  using places = new Places(workspace, tab);
  const measurement = await measure(context, { quietMs: QUIET_MS, awaitsLate }, () => visit(context, url));
  const analysis = await analyse(context, measurement, places, loadPeriod(measurement));
  const { vitals, cls } = measurement.page;
  const times = {
    "first byte": vitals.ttfb,
    LCP: vitals.lcp,
    ready: analysis.window.end - analysis.window.start,
    blocking: analysis.blockingMs,
  };
  const figures = Object.entries(times).flatMap(([name, value]): Figure[] =>
    value === undefined ? [] : [{ name, unit: "ms", value }],
  );
  return {
    measurement,
    analysis,
    wasLate: analysis.window.end > measurement.idleAt - QUIET_MS / 2,
    shifts: await shiftCauses(measurement.page, places),
    figures: [...figures, { name: "CLS", unit: "score", value: cls }],
  };
}
