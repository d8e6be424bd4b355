import type { CDPSession } from "puppeteer-core";
import { readProjectFile } from "../../core/source/project-files.ts";
import { maskText } from "../../core/timeline/masking.ts";
import type { Reply } from "../../core/tool/context.ts";
import { Failure } from "../../lib/failure.ts";
import { oneLine, plural } from "../../lib/text.ts";
import { originOf } from "../inbox/origin.ts";
import { CALLER, TOOLING_SCRIPT } from "./callers.ts";
import { type Growth, growthIn, idsOf, type KeptFunction } from "./heap.ts";
import type { HeapSnapshot } from "./heap-graph.ts";
import { compareAndKeep, type Figure } from "./history.ts";
import { askProfiler, installProfiler } from "./page-profiler.ts";
import { Places } from "./places.ts";
import { filesLine, metricsOf } from "./report.ts";
import type { Scenario } from "./scenario.ts";

/** The first runs fill caches and load code. Then come two periods of this many runs. */
const RUNS = { warmUp: 2, period: 2 };
/** Vue's development build keeps all that happens in its first three seconds, in case its DevTools turn up. */
const SETTLING_MS = 3200;
const MAX_SNAPSHOT_LENGTH = 400 * 1024 * 1024;
const MAX_LEAKS = 5;
/** What no script of the app's holds, such as a router's history, is told only from this many bytes a run. */
const FOREIGN_BYTES = 20_000;

interface Leak {
  kind: "listener" | "timer" | "element" | "function" | "detached" | "object";
  what: string;
  /** For each run. */
  count: number;
  bytes?: number;
  source?: string;
  path?: string;
}

export async function profileMemory(scenario: Scenario): Promise<Reply> {
  const { context, name, key, steps, take } = scenario;
  const { tab, workspace } = context;
  const settledAt = Date.now() + SETTLING_MS;
  const documents = tab.state.documents;
  const run = async (): Promise<void> => {
    for (const step of steps) await take(step);
    if (tab.state.documents !== documents)
      throw new Failure(
        "The steps load another document, which starts with an empty heap. Give steps that stay in one page and end where they began.",
      );
  };
  using places = new Places(workspace, tab);
  const session = await tab.openSession();
  try {
    for (let count = 0; count < RUNS.warmUp; count++) await run();
    await installProfiler(tab);
    await askProfiler(tab, "watchRegistrations");
    const [ids, counts]: [Set<number>[], Map<string, Leak>[]] = [[], []];
    for (const _period of [1, 2]) {
      ids.push(idsOf(JSON.parse(await takeSnapshot(session))));
      for (let count = 0; count < RUNS.period; count++) {
        await run();
        await session.send("HeapProfiler.collectGarbage");
        counts.push(await registered(scenario, places));
      }
    }
    await Bun.sleep(Math.max(0, settledAt - Date.now()));
    const json = await takeSnapshot(session);
    const { objects, functions } = growthIn(
      JSON.parse(json) as HeapSnapshot,
      ids[0] as Set<number>,
      ids[1] as Set<number>,
      RUNS.period,
      await agntsScripts(session),
    );
    const told = await Promise.all(objects.map((growth) => leakOf(scenario, growth)));
    const inHeap = told.flat();
    const untold = functions.filter(
      ({ holder }) => !objects.some((one, at) => one.holder === holder && told[at]?.[0]?.source),
    );
    const leaks = [
      ...growing(counts),
      ...(await functionLeaks(scenario, places, untold)),
      ...inHeap.sort((a, b) => Number(!!b.source) - Number(!!a.source) || (b.bytes ?? 0) - (a.bytes ?? 0)),
    ];

    const total = (kind: Leak["kind"]): number =>
      leaks.reduce((sum, leak) => sum + (leak.kind === kind ? leak.count : 0), 0);
    const figures: Figure[] = [
      ...(["listener", "timer", "element", "function", "detached"] as const).map((kind) => ({
        name: kind === "detached" ? "detached nodes" : `${kind}s`,
        unit: "count" as const,
        value: total(kind),
      })),
      { name: "heap", unit: "KB", value: leaks.reduce((sum, { bytes = 0 }) => sum + bytes / 1000, 0) },
    ];
    const comparison = await compareAndKeep(workspace, `memory ${key}`, figures);
    const heap_snapshot = await workspace.parts.captures.save("heap", "heapsnapshot", json);
    const lines = leaks
      .slice(0, MAX_LEAKS)
      .map(
        ({ what, source, path }, at) =>
          `${at + 1}. ${what}${path ? `, held by ${path}` : ""}${source ? `\n   → ${source}` : ""}`,
      );
    const head = `${name}, repeated ${2 * RUNS.period} times after ${RUNS.warmUp} to warm up: ${leaks.length > 0 ? "each time adds" : "no listeners, timers, detached nodes or objects pile up in the page."}`;
    const rest = leaks.length > MAX_LEAKS && `And ${leaks.length - MAX_LEAKS} smaller ones.`;
    return {
      data: {
        metrics: metricsOf(figures),
        leaks: leaks.slice(0, MAX_LEAKS),
        comparison,
        files: { heap_snapshot },
      },
      text: [head, ...lines, rest, comparison, filesLine([heap_snapshot])].filter(Boolean).join("\n"),
    };
  } finally {
    await Promise.all([askProfiler(tab, "stop"), session.detach().catch(() => {})]);
  }
}

/** Taking a heap snapshot collects the garbage first. */
async function takeSnapshot(session: CDPSession): Promise<string> {
  const parts: string[] = [];
  let length = 0;
  const add = ({ chunk }: { chunk: string }): void => {
    length += chunk.length;
    if (length <= MAX_SNAPSHOT_LENGTH) parts.push(chunk);
  };
  session.on("HeapProfiler.addHeapSnapshotChunk", add);
  await session
    .send("HeapProfiler.takeHeapSnapshot")
    .finally(() => session.off("HeapProfiler.addHeapSnapshotChunk", add));
  if (length > MAX_SNAPSHOT_LENGTH)
    throw new Failure("The page's heap snapshot is over 400 MB. Profile a page with less data.");
  return parts.join("");
}

/** agnt's own scripts keep a history of what was done, and so does a dev server's client. */
async function agntsScripts(session: CDPSession): Promise<Set<number>> {
  const ids = new Set<number>();
  session.on("Debugger.scriptParsed", ({ scriptId, url, executionContextAuxData }) => {
    if (TOOLING_SCRIPT.test(url) || executionContextAuxData?.isDefault === false) ids.add(Number(scriptId));
  });
  await session.send("Debugger.enable");
  await session.send("Debugger.disable");
  return ids;
}

/** By their line in the app's source, or else by the script that added them. */
async function registered(
  { context: { tab, workspace } }: Scenario,
  places: Places,
): Promise<Map<string, Leak>> {
  const all = await askProfiler(tab, "registrations");
  if (!all)
    throw new Failure(
      "The page did not tell its listeners and timers. Close its dialog if it has one, and try again.",
    );
  const found = new Map<string, Leak>();
  for (const { kind, what, stack, clues, count } of all) {
    const own = clues
      ? (await originOf(workspace.parts.sources, workspace.project, clues)).source
      : await places.ofStack(stack);
    // A library's timeout, such as one that empties a cache, ends by itself.
    const source = own ?? (what === "setTimeout" ? undefined : scriptIn(stack));
    const key = `${what} ${source}`;
    if (source || clues) found.set(key, { kind, what, source, count: count + (found.get(key)?.count ?? 0) });
  }
  return found;
}

function scriptIn(stack: string): string | undefined {
  const name = CALLER.exec(stack)?.[0]
    .replace(/\?.*|:\d+:\d+$/, "")
    .split("/")
    .at(-1);
  return name && `${oneLine(name, 80)}, with no line of the app's on the stack`;
}

function growing(counts: Map<string, Leak>[]): Leak[] {
  return [...(counts.at(-1) ?? [])].flatMap(([key, leak]) => {
    const series = counts.map((all) => all.get(key)?.count ?? 0);
    if (!series.every((count, at) => count > (series[at - 1] ?? 0))) return [];
    const count = Math.round((leak.count - (series[0] ?? 0)) / (series.length - 1));
    const what =
      leak.kind === "listener"
        ? `${plural(count, "listener")} for ${leak.what}, never removed`
        : leak.kind === "element"
          ? `${plural(count, "element")} left in the page: ${leak.what}`
          : `${count} ${leak.what}, never cleared`;
    return { ...leak, count, what: oneLine(what, 120) };
  });
}

/** The app's own functions, without those that are only kept through another of them. */
async function functionLeaks(
  { context: { tab } }: Scenario,
  places: Places,
  functions: KeptFunction[],
): Promise<Leak[]> {
  const sourceOf = (kept: KeptFunction): Promise<string | undefined> =>
    places.ofFrame({ ...kept, url: tab.debugger.scripts.get(String(kept.scriptId))?.url ?? "" });
  const leaks = functions.map(async (kept): Promise<Leak[]> => {
    const [source, ...outer] = await Promise.all([kept, ...kept.within].map(sourceOf));
    if (!source || outer.some(Boolean)) return [];
    const count = Math.round(kept.count);
    const path =
      kept.keeper === "EventListener"
        ? "a listener"
        : kept.keeper
          ? `a new ${kept.keeper}`
          : holderName(kept.path);
    return [{ kind: "function", what: plural(count, "callback"), count, source, path }];
  });
  return (await Promise.all(leaks)).flat();
}

function holderName(path: string[]): string {
  return maskText(oneLine(path.join("."), 100)) || "the browser, as for a listener or a timer";
}

async function leakOf(
  { context: { tab, workspace } }: Scenario,
  { path, scriptId, kind, count, detached, bytes }: Growth,
): Promise<Leak[]> {
  const files = (await (await tab.debugger.scripts.get(String(scriptId))?.map())?.files()) ?? [];
  const isGlobal = path[0] === "window" && /^[A-Za-z$][\w$]*$/.test(path[1] ?? "");
  if (files.length === 0 && !isGlobal && bytes < FOREIGN_BYTES && detached < 1) return [];
  const everyFile = async (): Promise<string[]> =>
    (
      await Promise.all(
        [...tab.debugger.scripts.values()].map(async (script) => (await script.map())?.files() ?? []),
      )
    ).flat();
  const name = path.at(-1);
  const source = name && (await lineThatAdds(workspace.project, isGlobal ? await everyFile() : files, name));
  const size = `${(bytes / 1000).toFixed(bytes < 10_000 ? 1 : 0)} KB`;
  const amount = Math.round(detached >= 1 ? detached : count);
  const what =
    detached >= 1
      ? `${plural(amount, "detached element")} (${size})`
      : `${plural(amount, "object")}, mostly ${oneLine(kind, 40)} (${size})`;
  return [
    {
      kind: detached >= 1 ? "detached" : "object",
      what,
      count: amount,
      bytes: Math.round(bytes),
      source: source || files[0],
      path: holderName(path),
    },
  ];
}

/** The line that adds to a variable or field of this name, or else the one that declares it. Nothing, if there are several. */
async function lineThatAdds(project: string, files: string[], name: string): Promise<string | undefined> {
  const word = String.raw`(?<![\w$])${RegExp.escape(name)}`;
  const lines = (
    await Promise.all(
      [...new Set(files)].map(async (file) =>
        ((await readProjectFile(project, file)) ?? "")
          .split("\n")
          .map((text, at) => ({ text, site: `${file}:${at + 1}` })),
      ),
    )
  ).flat();
  const patterns = [
    String.raw`${word}(?:\.(?:push|unshift|add|set)\(|\[.*\] *=[^=])`,
    `${word} *(?::[^=]+)?=[^=>]`,
  ].map((source) => new RegExp(source));
  return patterns
    .map((pattern) => lines.filter(({ text }) => pattern.test(text)))
    .find((found) => found.length === 1)?.[0]?.site;
}
