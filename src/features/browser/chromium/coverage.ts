import type { CDPSession, Protocol } from "puppeteer-core";
import type { Coverage } from "../../../core/coverage/coverage.ts";
import type { Reach } from "../../../core/coverage/file-coverage.ts";
import { MAX_FILE_BYTES } from "../../../core/coverage/history.ts";
import type { Run } from "../../../core/coverage/runs.ts";
import type { ScriptMap, ScriptPosition } from "../../../core/source/script-map.ts";
import type { Step } from "../../../core/timeline/kinds/step.ts";
import { describeStep } from "../../../core/timeline/kinds/step.ts";
import { maskUrl } from "../../../core/timeline/masking.ts";
import type { AppScript } from "./debugger/app-script.ts";
import type { PageDebugger } from "./debugger/page-debugger.ts";
import type { Instrument, TabState } from "./tab-state.ts";

/** A hot update runs its code with no step to count after. */
const AFTER_SCRIPT_MS = 300;
/** The page answers one command at a time, and the step's reply comes first. */
const AFTER_STEP_MS = 20;
const COLLECT_MS = 1000;
/** The scripts that are remembered have this many characters in all. */
const MAX_KNOWN_LENGTH = 30_000_000;
const BINARY = { callCount: false, detailed: false };
const LEAVES: Step["kind"][] = ["navigate", "back", "forward", "reload"];

interface Known {
  map: ScriptMap;
  length: number;
  positionAt(offset: number): ScriptPosition;
}

/** A page loads mostly the same scripts each time, so each is read once. One that has none of the app's code is null. */
const known = new Map<string, Known | null>();
let knownLength = 0;

/**
 * Reports which of the app's functions have run in a tab. It uses V8's binary coverage, which tells of a function once
 * in each document, because counting calls would turn off the optimiser.
 */
export class TabCoverage implements Instrument {
  readonly #reported = new WeakSet<AppScript>();
  #scripts = new Set<AppScript>();
  #reach?: Reach;
  /** Whether input has been sent since the last count. */
  #isBehind = false;
  #isAside = false;
  #timer?: Timer;
  /** The step that has ended, until its functions are counted. */
  #ended?: { reach?: Reach; timer: Timer };
  #work: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly tab: { id: string; project: string; state: TabState; debugger: PageDebugger },
    private readonly coverage: Coverage,
  ) {}

  attach(session: CDPSession): Promise<unknown> {
    const page = this.tab.debugger;
    if (session !== page.session) return Promise.resolve();
    page.on("script", (script) => {
      this.#scripts.add(script);
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#reach || this.#ended || this.#take(), AFTER_SCRIPT_MS).unref();
    });
    // The counts go with their document, and the browser holds back commands to one that is leaving.
    session.on("Runtime.executionContextsCleared", () => {
      if (this.#isBehind) for (const script of this.#scripts) this.#enqueue(script, "missed");
      [this.#scripts, this.#isBehind] = [new Set(), false];
    });
    return Promise.all([
      session.send("Profiler.enable"),
      session.send("Profiler.startPreciseCoverage", BINARY),
    ]);
  }

  stepBegins(step: Step): void {
    this.#countEnded();
    const leaves = LEAVES.includes(step.kind);
    if (leaves && this.#scripts.size > 0) void this.#take();
    const by = describeStep(step.kind === "navigate" ? { ...step, url: maskUrl(step.url) } : step);
    [this.#reach, this.#isBehind] = [{ time: Date.now(), tab: this.tab.id, by }, !leaves && !this.#isAside];
  }

  stepEnded(): void {
    this.#countEnded();
    this.#ended = { reach: this.#reach, timer: setTimeout(() => this.#countEnded(), AFTER_STEP_MS).unref() };
    this.#reach = undefined;
  }

  /** False if the page does not answer. */
  async collect(): Promise<boolean> {
    const { state } = this.tab;
    if (state.ended) return true;
    this.#countEnded();
    const work = this.#take(this.#reach).then(() => this.#work);
    await state.until(() => state.interrupted, COLLECT_MS, work);
    return Bun.peek.status(work) === "fulfilled";
  }

  /** A CPU profile counts a loop that was optimised before it began for its caller. Starting coverage discards such code. */
  async deoptimise(): Promise<void> {
    if (this.#isAside || !(await this.collect())) return;
    await this.tab.debugger.send("Profiler.stopPreciseCoverage");
    await this.tab.debugger.send("Profiler.startPreciseCoverage", BINARY);
  }

  /** A page has one set of counts. After this another session takes them, and hands them to `accept`. */
  async standAside(): Promise<void> {
    this.#isAside = true;
    await this.tab.debugger.send("Profiler.stopPreciseCoverage");
  }

  accept(counts: Protocol.Profiler.ScriptCoverage[], reach?: Reach): void {
    const byId = new Map(counts.map(({ scriptId, functions }) => [scriptId, functions]));
    for (const script of this.#scripts) {
      const ran = (byId.get(script.id) ?? []).flatMap(({ ranges: [whole] }) => (whole?.count ? whole : []));
      if (ran.length > 0 || !this.#reported.has(script)) this.#enqueue(script, ran, reach);
      this.#reported.add(script);
      if (!this.tab.debugger.scripts.has(script.id)) this.#scripts.delete(script);
    }
  }

  #countEnded(): void {
    const ended = this.#ended;
    this.#ended = undefined;
    clearTimeout(ended?.timer);
    if (ended && this.#scripts.size > 0) void this.#take(ended.reach);
  }

  async #take(reach?: Reach): Promise<void> {
    const counts = this.#isAside ? undefined : await this.tab.debugger.send("Profiler.takePreciseCoverage");
    if (!counts) return;
    if (!this.#reach) this.#isBehind = false;
    this.accept(counts.result, reach);
  }

  /** One script at a time, so that the agent's next call does not wait behind hundreds. */
  #enqueue(script: AppScript, ran: Protocol.Profiler.CoverageRange[] | "missed", reach?: Reach): void {
    this.#work = this.#work.then(() => this.#report(script, ran, reach)).catch(() => {});
  }

  async #report(
    script: AppScript,
    ran: Protocol.Profiler.CoverageRange[] | "missed",
    reach: Reach | undefined,
  ): Promise<void> {
    const { project } = this.tab;
    const found = await read(project, script);
    if (!found) return;
    const { map, length, positionAt } = found;
    const byFile = new Map<string, Run[]>((await map.files()).map((file) => [file, []]));
    for (const { startOffset, endOffset } of ran === "missed" ? [] : ran) {
      if (endOffset - startOffset >= length) continue;
      const start = positionAt(startOffset);
      const from = await map.placeOf(start);
      const last = from && map.lastMappedIn(start, positionAt(endOffset - 1));
      const to = last && (await map.placeOf(last));
      if (from && to?.file === from.file)
        byFile.get(from.file)?.push({ from: [from.line, from.column - 1], to: [to.line, to.column - 1] });
    }
    for (const [file, runs] of byFile) {
      const source = await map.sourceOf(file);
      if (source !== undefined && source.length <= MAX_FILE_BYTES)
        this.coverage.report(project, "page", { file, source, runs, missed: ran === "missed" }, reach);
    }
  }
}

async function read(project: string, script: AppScript): Promise<Known | null> {
  const key = `${project} ${script.url.split("?")[0]} ${script.hash}`;
  if (known.has(key)) return known.get(key) ?? null;
  const map = await script.mapAtLoad();
  const { length } = map || !script.hasSourceMap ? await script.text() : "-";
  // The document has gone, and its text with it.
  if (length === 0) return null;
  const found = map ? { map, length, positionAt: await script.positions() } : null;
  if (knownLength > MAX_KNOWN_LENGTH) {
    known.clear();
    knownLength = 0;
  }
  knownLength += key.length + (found?.length ?? 0);
  known.set(key, found);
  return found;
}
