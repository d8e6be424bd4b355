import type { Exit } from "../../platform/child-types.ts";
import type { AlertData } from "../../protocol/events.ts";
import { clip } from "../../protocol/text.ts";
import type { EventLog } from "../../timeline/event-log.ts";
import type { Stream } from "../output.ts";
import { BlockReader, type Found } from "./blocks.ts";
import { Builds } from "./builds.ts";
import { esbuild, next, tsc, vite, webpack } from "./bundlers.ts";
import { applicationFrame } from "./frames.ts";
import { bun, node, npm } from "./javascript.ts";
import { django, go, java, python, rust } from "./languages.ts";
import { nuxt } from "./nuxt.ts";
import type { Pattern } from "./pattern.ts";
import { SYSTEM_FAULTS, system } from "./system.ts";

/** The more particular first, as the first that can read a block has it. */
const PATTERNS = [
  vite,
  ...nuxt,
  next,
  webpack,
  esbuild,
  tsc,
  npm,
  python,
  django,
  ...go,
  ...rust,
  ...java,
  bun,
  node,
  ...system,
];
export const PATTERN_IDS: readonly string[] = [...new Set(PATTERNS.map(({ id }) => id)), "exit"];

const MAX_LINE = 1000;
const MAX_TEXT = 6000;
/** A watcher starts the program again: nodemon, node --watch, tsx, Django, Flask, uvicorn. */
const RELOAD =
  /\[nodemon\] restarting|^Restarting ['"]|\[tsx\] .*(?:[Rr]estarting|[Rr]erunning)|changed, reloading\.$|\* Restarting with|Reloading\.\.\.$/;
/** Dev servers repeat what the page reported, which agnt has from the page itself. */
const FROM_THE_PAGE = /^\[browser\] |\[vite\] \(client\) \[(?:Unhandled|console)/;
/** The page's copy of a compile error of Next.js, whose message is on the next line. */
const ECHOED_PLACE = /^\[browser\] (?:Uncaught \w+: )?\.\/\S/;

export interface AlertRules {
  disabled: readonly string[];
  custom: readonly Pattern[];
}

/** Finds the errors in one run's output, and records them with the turns after which they are over. */
export class AlertScanner {
  readonly #readers: Record<Stream, BlockReader>;
  readonly #builds: Builds;
  readonly #previous: Record<Stream, string> = { stdout: "", stderr: "" };
  #serving = false;
  #failedToStart = false;
  #explained = false;
  #lastLine = "";

  constructor(
    private readonly rules: AlertRules,
    private readonly cwd: string,
    private readonly events: EventLog,
  ) {
    const reader = (): BlockReader =>
      new BlockReader([...rules.custom, ...PATTERNS], (found) => this.#record(found));
    this.#readers = { stdout: reader(), stderr: reader() };
    this.#builds = new Builds((pattern, files) =>
      events.record("milestone", { milestone: "built", pattern, files }),
    );
  }

  line(stream: Stream, whole: string): void {
    const text = whole.slice(0, MAX_LINE).trimEnd();
    const previous = this.#previous[stream];
    this.#previous[stream] = text;
    if (text) this.#lastLine = text;
    const turn = RELOAD.test(text) ? () => this.#reloaded() : this.#builds.turnAt(text);
    if (turn) {
      this.#closeBlocks();
      turn();
    } else if (FROM_THE_PAGE.test(text) || ECHOED_PLACE.test(previous)) this.#readers[stream].close();
    else this.#readers[stream].line(text);
  }

  paused(stream: Stream): void {
    this.#readers[stream].paused();
  }

  /** It has announced a URL. Errors from here on are not ones that starting again would settle. */
  serving(): void {
    if (!this.#serving) this.#closeBlocks();
    this.#serving = true;
  }

  end(): void {
    this.#closeBlocks();
    this.#builds.stop();
  }

  /** It failed by itself. `restarts` keeps the alert through the automatic restart, which would hide the crash. */
  exited({ code, signal }: Exit, how: string, restarts: boolean): void {
    const segfault = signal === "SIGSEGV" || code === 139;
    const hint = signal === "SIGKILL" || code === 137 ? ", as happens when memory runs out" : "";
    const said = this.#explained || !this.#lastLine ? "" : `. Its last line: ${this.#lastLine.trim()}`;
    const message = `The process ${how}${hint}${said}`;
    const [pattern, category] = segfault ? ["segfault", "Segfault"] : ["exit", "Exit"];
    this.#record({ pattern, category, message, block: [message] }, restarts ? "runtime" : "startup");
  }

  #reloaded(): void {
    if (this.#failedToStart) this.events.record("milestone", { milestone: "reloaded" });
    this.#builds.reloaded();
    this.#serving = false;
    this.#failedToStart = false;
  }

  #closeBlocks(): void {
    for (const reader of Object.values(this.#readers)) reader.close();
  }

  #record(found: Found, knownPhase?: AlertData["phase"]): void {
    const { block, build, frames = [], severity = "error" } = found;
    const isCustom = this.rules.custom.some(({ id }) => id === found.pattern);
    const fault = SYSTEM_FAULTS.find(
      ({ sign }) => !build && !isCustom && block.some((line) => sign.test(line)),
    );
    const pattern = fault?.id ?? found.pattern;
    if (this.rules.disabled.some((id) => id === pattern || id === found.pattern)) return;

    const frame = applicationFrame(frames, this.cwd);
    const starting = !this.#serving || pattern === "port-in-use" || pattern === "django";
    const phase = knownPhase ?? (build ? "build" : starting ? "startup" : "runtime");
    if (build) this.#builds.failed(pattern, frame?.file);
    this.#failedToStart ||= phase === "startup";
    this.#explained ||= severity === "error";
    this.events.record("alert", {
      pattern,
      severity,
      category: fault?.category ?? found.category,
      message: clip(found.message.trim(), MAX_LINE),
      frame,
      cwd: this.cwd,
      text: clip(block.join("\n").trimEnd(), MAX_TEXT),
      phase,
      served: this.#serving,
    });
  }
}
