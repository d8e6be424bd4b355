import { basename, dirname } from "node:path";
import { maskUrl } from "../../core/timeline/masking.ts";
import type { Reply } from "../../core/tool/context.ts";
import { oneLine, plural } from "../../lib/text.ts";
import type { ManagedTab } from "../browser/chromium/managed-tab.ts";
import type { TabContext } from "../browser/context.ts";
import type { Cause } from "./causes.ts";
import { causeLines, developmentNote, formatMs, remainderNote } from "./findings.ts";
import { compareAndKeep, type Figure } from "./history.ts";
import type { Analysis, Measurement } from "./measurement.ts";
import { drawWaterfall } from "./waterfall.ts";

const UNEXPLAINED_MS = 800;

interface Timed {
  /** What it is a profile of, for the next to be compared with. */
  key: string;
  head: string;
  figures: Figure[];
  causes: Cause[];
  measurement: Measurement;
  analysis: Analysis;
  more?: string[];
  /** What could not be looked at. */
  unseen?: string;
  /** The time that the user waited, and that nothing accounts for. */
  unexplainedMs?: number;
}

/** Saves a timed profile's files, and words it. */
export async function report(
  context: TabContext<ManagedTab>,
  { key, head, figures, causes, measurement, analysis, more = [], unseen, unexplainedMs = 0 }: Timed,
): Promise<Reply> {
  const { workspace, tab } = context;
  const { captures } = workspace.parts;
  const { raw, page, server, gaps } = measurement;
  const picture = await drawWaterfall(
    context,
    measurement,
    analysis.window,
    URL.parse(tab.url)?.origin ?? "",
  );
  const files = {
    trace: await captures.save("trace", "json.gz", Bun.gzipSync(raw.json, { level: 1 })),
    cpu_profiles: [
      ...(page.cpuProfile
        ? [await captures.save("page", "cpuprofile", JSON.stringify(page.cpuProfile))]
        : []),
      ...server.files,
    ],
    waterfall: await captures.save("waterfall", "png", picture),
  };
  const comparison = await compareAndKeep(workspace, key, figures);
  const isUnexplained = unexplainedMs >= UNEXPLAINED_MS;
  const notes = [
    isUnexplained
      ? `agnt found no cause for ${formatMs(unexplainedMs)} of the wait. See the waterfall.`
      : undefined,
    causes.length === 0 ? remainderNote(analysis.causes) : undefined,
    developmentNote(analysis.causes),
    page.unanswered.length > 0
      ? `${plural(page.unanswered.length, "request")} had no answer by the end, such as ${oneLine(maskUrl(page.unanswered[0] ?? ""), 100)}.`
      : undefined,
    analysis.lateMessage,
    unseen,
    raw.isCut ? "The trace was full before the end, so later work is missing." : undefined,
    ...gaps.slice(0, 1).map((gap) => oneLine(gap, 240)),
  ].filter((note) => note !== undefined);
  const allClear = `Nothing in the app's own code${gaps.length > 0 ? " in the page" : ", queries"} or requests is slow.`;
  const found = [...causeLines(causes), ...more];
  return {
    data: {
      metrics: metricsOf(figures),
      causes: causes.map(({ ms, share, ...cause }) => ({
        ...cause,
        ms: cause.kind === "layout shift" ? undefined : Math.round(ms),
        share: Number(share.toFixed(2)),
      })),
      notes: [...more, ...notes],
      comparison,
      files,
    },
    text: [
      head,
      ...(found.length > 0 || isUnexplained ? found : [allClear]),
      ...notes,
      comparison,
      filesLine([files.waterfall, files.trace, ...files.cpu_profiles]),
    ]
      .filter(Boolean)
      .join("\n"),
  };
}

export function metricsOf(figures: Figure[]): Record<string, number> {
  const suffixes = { ms: "_ms", KB: "_kb", score: "", count: "" };
  return Object.fromEntries(
    figures.map(({ name, unit, value }) => [
      name.toLowerCase().replaceAll(" ", "_") + suffixes[unit],
      Number(value.toFixed(unit === "score" ? 3 : 0)),
    ]),
  );
}

export function filesLine(paths: string[]): string {
  return `Files in ${dirname(paths[0] ?? "")}: ${paths.map((path) => basename(path)).join(", ")}`;
}
