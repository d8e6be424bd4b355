import { createHook, executionAsyncResource } from "node:async_hooks";
import { writeFileSync } from "node:fs";
import type { Profiler } from "node:inspector";
import type { Stretch } from "../protocol.ts";
import { context } from "./context.ts";
import { coverageMode, setCoverage } from "./coverage.ts";
import { now, safely } from "./hooks.ts";
import { hasInspector, post } from "./inspector.ts";
import { send } from "./link.ts";
import { isPreloadScript, scriptWithId } from "./scripts.ts";
import { type OwnFrame, ownFrames } from "./stack.ts";

/** Where a server's time goes: V8's samples tell what ran, and the timers and I/O of requests what was waited for. */

const INTERVAL_US = 1000;
const MAX = { stretches: 5000, waits: 2000, ms: 5 * 60_000 };
const MIN_WAIT_MS = 5;
/** Queries and outgoing requests have spans of their own. */
const WAITED_FOR = /^(?:Timeout|FSREQ\w+|PROCESSWRAP|\w+REQUEST)$/;

let running: { timer: NodeJS.Timeout } | undefined;
let waits: Stretch[] = [];
const pending = new Map<number, Stretch>();

const waitHook = createHook({
  init(id, type): void {
    const request = context.getStore()?.request;
    if (
      !request ||
      !WAITED_FOR.test(type) ||
      type === "HTTPCLIENTREQUEST" ||
      pending.size + waits.length > MAX.waits
    )
      return;
    safely(() => {
      const frame = awaitingFrame();
      const name = type === "Timeout" ? "a timer" : type.startsWith("FS") ? "a file" : "a job";
      if (frame)
        pending.set(id, {
          start: now(),
          duration_ms: 0,
          name,
          site: frame.site,
          waits: true,
          trace: request.trace,
        });
    });
  },
  before(id): void {
    const wait = pending.get(id);
    if (!wait) return;
    pending.delete(id);
    // Node's own housekeeping, such as the cache of the Date header, keeps nothing waiting.
    if ((executionAsyncResource() as Partial<NodeJS.Timeout>).hasRef?.() === false) return;
    wait.duration_ms = now() - wait.start;
    if (wait.duration_ms >= MIN_WAIT_MS) waits.push(wait);
  },
});

/** The line that awaits says more than a helper such as `sleep`, which every wait would share. */
function awaitingFrame(): OwnFrame | undefined {
  const frames = [...ownFrames()];
  const awaits = ({ script, site }: OwnFrame): boolean =>
    /\bawait\b/.test(script?.source(site.file).split("\n", site.line)[site.line - 1] ?? "");
  return frames.slice(0, 4).find(awaits) ?? frames[0];
}

export function isProfiling(): boolean {
  return running !== undefined;
}

export function startProfile(): void {
  if (!hasInspector) return;
  stopSampling();
  // V8 counts a loop that was optimised before the profile for its caller. Starting coverage discards such code.
  if (coverageMode() === "binary") setCoverage("binary");
  post("Profiler.enable");
  post("Profiler.setSamplingInterval", { interval: INTERVAL_US });
  post("Profiler.start");
  running = { timer: setTimeout(stopSampling, MAX.ms).unref() };
  waits = [];
  waitHook.enable();
}

function stopSampling(): Profiler.Profile | undefined {
  if (!running) return undefined;
  clearTimeout(running.timer);
  running = undefined;
  waitHook.disable();
  pending.clear();
  return post<Profiler.StopReturnType>("Profiler.stop")?.profile;
}

/** False if there is no CPU profile to write. */
export function endProfile(path: string): boolean {
  const endedAt = now();
  const profile = stopSampling();
  if (!profile) return false;
  const longest = [...waits, ...stretchesOf(profile, endedAt)].sort((a, b) => b.duration_ms - a.duration_ms);
  send({ type: "profile", stretches: longest.slice(0, MAX.stretches) });
  writeFileSync(path, JSON.stringify(profile), { mode: 0o600 });
  return true;
}

/** A library's time counts for the function of the app's that called it. */
function stretchesOf(
  { nodes, samples = [], timeDeltas = [], startTime, endTime }: Profiler.Profile,
  endedAt: number,
): Stretch[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const owners = new Map<number, Pick<Stretch, "name" | "site"> | undefined>();
  const waiting = nodes.slice(0, 1);
  for (const { id, callFrame, children = [] } of waiting) {
    const place = safely(() => scriptWithId(callFrame.scriptId)?.placeOf(callFrame));
    if (place) owners.set(id, { name: callFrame.functionName, site: { file: place.file, line: place.line } });
    else if (isPreloadScript(callFrame.scriptId)) owners.set(id, undefined);
    for (const child of children) {
      owners.set(child, owners.get(id));
      waiting.push(byId.get(child) as Profiler.ProfileNode);
    }
  }
  const stretches: Stretch[] = [];
  let time = endedAt - (endTime - startTime) / 1000;
  let open = undefined as Stretch | undefined;
  for (const [at, id] of samples.entries()) {
    time += (timeDeltas[at] ?? 0) / 1000;
    if (open) open.duration_ms = time - open.start;
    const owner = owners.get(id);
    // Garbage is collected for whatever was running.
    if (owner?.site === open?.site || byId.get(id)?.callFrame.functionName === "(garbage collector)")
      continue;
    open = owner && { ...owner, start: time, duration_ms: 0, waits: false };
    if (open) stretches.push(open);
  }
  return stretches;
}
