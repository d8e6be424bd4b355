import { readFileSync } from "node:fs";
import type { Profiler } from "node:inspector";
import type { FileRuns, Run } from "../../core/coverage/runs.ts";
import type { Served } from "./context.ts";
import { elapsed, safely } from "./hooks.ts";
import { hasInspector, post } from "./inspector.ts";
import { send } from "./link.ts";
import { absolute } from "./project.ts";
import { allScripts, type Script, scriptWithId } from "./scripts.ts";

/**
 * Tells the daemon which of the app's functions have run. V8's binary coverage names each function once, and unlike
 * its call counts leaves the optimiser on.
 */

const AFTER_REQUEST_MS = 100;
/** Reading the counts walks every script, so the wait between two readings is this many times what one took. */
const IDLE_FACTOR = 25;
/** Requests further apart than this most likely belong to two steps of the user's. */
const STEP_GAP_MS = 20;
const MAX_SOURCE_LENGTH = 300_000;
const MAX_TRACES = 50;
/** A program has one set of counts, and these are signs of one that measures its own coverage. */
const TESTING = ["NODE_V8_COVERAGE", "VITEST", "JEST_WORKER_ID", "NODE_TEST_CONTEXT"];

type Mode = "binary" | "counting";

let mode: Mode | undefined;
const reported = new WeakSet<Script>();
let missed = new Set<Script>();
let ran = new Map<Script, Profiler.CoverageRange[]>();
let requests: Served[] = [];
let timer: NodeJS.Timeout | undefined;
let endedAt = 0;
let waitMs = AFTER_REQUEST_MS;
let isHeld = false;

export const onCounts = new Set<(scripts: Profiler.ScriptCoverage[]) => void>();

/** Every call starts the counts anew. Unless it comes `early`, before the app's code, the loaded scripts ran unseen. */
export function setCoverage(next: Mode | undefined, early: boolean = false): boolean {
  if (!hasInspector || TESTING.some((name) => process.env[name])) return false;
  if (mode) {
    takeCounts();
    // Binary coverage lets go of the functions that it has reported, and finds them again only after a stop.
    post("Profiler.disable");
  } else if (next && !early) missed = new Set(allScripts());
  if (next) {
    post("Profiler.enable");
    post("Profiler.startPreciseCoverage", { callCount: next === "counting", detailed: false });
  }
  mode = next;
  return true;
}

/**
 * Has each function that runs from now on reported once more. The first reading makes V8 forget those that are compiled
 * already, whether or not they have run, so there is none until the daemon asks.
 */
export function renewCoverage(): void {
  isHeld = mode === "binary" && setCoverage("binary");
}

export function coverageMode(): Mode | undefined {
  return mode;
}

export function takeCounts(): void {
  const scripts = post<Profiler.TakePreciseCoverageReturnType>("Profiler.takePreciseCoverage")?.result ?? [];
  for (const listener of onCounts) listener(scripts);
  for (const { scriptId, functions } of scripts) {
    const script = scriptWithId(scriptId);
    const own = script ? functions.flatMap(({ ranges: [whole] }) => (whole?.count ? whole : [])) : [];
    if (script && own.length > 0) ran.set(script, [...(ran.get(script) ?? []), ...own]);
  }
}

/** A watcher may end the process at the next edit, so what has run is sent without being asked for. */
export function reportCoverageSoon(request?: Served): void {
  if (request && requests.length < MAX_TRACES) requests.push(request);
  endedAt = elapsed();
  if (!isHeld) timer ??= setTimeout(() => safely(reportCoverage), waitMs).unref();
}

/** Call it as a request begins on an idle server, so that what it runs is not counted together with an earlier step's. */
export function reportEarlierCoverage(): void {
  if (!isHeld && requests.length > 0 && elapsed() - endedAt > STEP_GAP_MS) reportCoverage();
}

/** False if there is no coverage to be had. */
export function reportCoverage(): boolean {
  clearTimeout(timer);
  [timer, isHeld] = [undefined, false];
  if (!mode) return false;
  const startedAt = elapsed();
  takeCounts();
  waitMs = Math.max(AFTER_REQUEST_MS, (elapsed() - startedAt) * IDLE_FACTOR);
  const [only] = requests.length === 1 ? requests : [];
  const cause = { traces: requests.map(({ trace }) => trace), request: only?.name.replace(/\?.*/s, "") };
  for (const script of allScripts()) {
    if (reported.has(script) && !ran.has(script) && !missed.has(script)) continue;
    reported.add(script);
    for (const runs of safely(() => runsOf(script)) ?? []) send({ type: "coverage", ...cause, ...runs });
  }
  [ran, missed, requests] = [new Map(), new Set(), []];
  return true;
}

function runsOf(script: Script): FileRuns[] {
  const byFile = new Map(script.files().flatMap((file) => (file ? [[file, [] as Run[]]] : [])));
  for (const { startOffset, endOffset } of byFile.size > 0 ? (ran.get(script) ?? []) : []) {
    if (endOffset - startOffset >= script.text().length) continue;
    const from = script.placeOf(script.positionOf(startOffset));
    const to = from && script.lastPlaceIn(startOffset, endOffset - 1);
    if (from && to?.file === from.file)
      byFile.get(from.file)?.push({ from: [from.line, from.column], to: [to.line, to.column] });
  }
  return [...byFile].flatMap(([file, runs]) => {
    const isMissed = missed.has(script);
    const source = runs.length > 0 || isMissed ? sourceOf(script, file) : "";
    return source.length > MAX_SOURCE_LENGTH ? [] : { file, source, runs, missed: isMissed };
  });
}

/** A stripped script lacks its types, so the file stands in for it, unless that has changed since. */
function sourceOf(script: Script, file: string): string {
  const source = script.source(file);
  if (!script.isStripped) return source;
  const saved = readFileSync(absolute(file), "utf8").replace(/^\ufeff/, "");
  return saved.split("").every((letter, at) => source[at] === letter || /[\s;()]/.test(source[at] ?? "-"))
    ? saved
    : source;
}
