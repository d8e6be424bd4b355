import type { SourceMapper } from "../../core/source/source-mapper.ts";
import type { PageCause } from "../../core/tabs/protocol.ts";
import type { EventLog, EventPlace } from "../../core/timeline/event-log.ts";
import type { TimelineEvent } from "../../core/timeline/events.ts";
import type { CallData } from "../../core/timeline/kinds/runtime.ts";
import type { Timeline } from "../../core/timeline/timeline.ts";
import { maskVariables } from "../../core/timeline/value-preview.ts";
import { messageOf } from "../../lib/failure.ts";
import { dataOf, type PageCall, UNNAMED_EXCEPTION } from "../browser/chromium/debugger/call-log.ts";
import { FunctionRecorder, type Recorded } from "../browser/chromium/debugger/function-recorder.ts";
import type { ManagedTab } from "../browser/chromium/managed-tab.ts";

/** Two recordings at their limit of calls. */
const LOG_CAPACITY = 6000;
const START_MS = 20_000;

/** For what the debugger sees in a project's tabs. */
export function debugLog(timeline: Timeline, project: string): EventLog {
  return timeline.open({ project, kind: "browser", id: "debugger" }, LOG_CAPACITY);
}

/** Records one managed tab's functions, and puts them on the timeline. */
export class PageRecording {
  readonly #recorder: FunctionRecorder;
  #running?: { since: number; started: Promise<string[]> };

  constructor(
    private readonly tab: ManagedTab,
    private readonly sources: SourceMapper,
  ) {
    this.#recorder = new FunctionRecorder(tab.debugger);
  }

  /** Starts a recording, unless one is running. */
  async start(): Promise<void> {
    const { state } = this.tab;
    const start = async (): Promise<string[]> => {
      if (state.dialog)
        return ["The page's functions are unseen: a recording cannot begin while a dialog is open."];
      await state.answer(this.#recorder.start(), START_MS);
      return [];
    };
    this.#running ??= {
      since: Date.now(),
      started: start().catch((error) => [`The page's functions are unseen: ${messageOf(error)}`]),
    };
    await this.#running.started;
  }

  async stop(): Promise<void> {
    const running = this.#running;
    if (!running) return;
    const { state } = this.tab;
    const failures = await running.started;
    const canAnswer = !(state.interrupted || state.navigating || state.hung);
    const recorded = await (canAnswer ? state.answer(this.#recorder.stop(true)) : Promise.reject()).catch(
      () => this.#recorder.stop(false),
    );
    if (this.#running !== running) return;
    this.#running = undefined;
    await this.#publish(recorded, running.since, failures);
  }

  /** V8 does not pause at a throw in a statement whose breakpoint it has just passed, but that one has read the variables. */
  async #addValues({ data: error }: TimelineEvent<"error">, calls: (CallData | undefined)[]): Promise<void> {
    const { file, line = 0 } =
      (!error.values && (await this.sources.ofStack(this.tab.project, error.stack))) || {};
    const call = calls.findLast(
      (one) =>
        one?.threw && error.message.includes(one.threw) && one.site.file === file && one.site.line <= line,
    );
    if (!call) return;
    error.values = maskVariables([...call.args, ...(call.locals ?? []), ...(call.reads ?? [])]);
    this.tab.timeline.revised();
  }

  async #publish({ log: calls, reports, gaps }: Recorded, since: number, failures: string[]): Promise<void> {
    const { tab, sources } = this;
    const log = debugLog(tab.timeline, tab.project);
    const placeOf = (cause: PageCause, time: number): EventPlace => ({
      ...tab.causeOf(cause),
      url: tab.url,
      time,
    });
    const exceptions = calls.outcomes();
    const all = [...calls.calls.values()];
    const logged = tab.events(["error"]).filter(({ time }) => time >= since);
    for (const call of all.filter(({ threw }) => threw === UNNAMED_EXCEPTION))
      call.threw =
        logged.find(({ time, data }) => data.kind !== "console" && time + 1 >= call.start)?.data.message ??
        call.threw;
    const data = await Promise.all(all.map(dataOf));
    await Promise.all(logged.map((error) => this.#addValues(error, data)));
    for (const [at, call] of all.entries()) {
      const one = data[at];
      if (one) log.record("call", one, placeOf(call.cause, call.start));
    }
    for (const { request: id, start, call } of calls.requests)
      if (call)
        log.record(
          "span",
          { id, kind: "fetch", name: "", duration_ms: 0, start, parent: call.id },
          placeOf(call.cause, start),
        );
    for (const { error, stack, start, swallowed, call } of exceptions) {
      // What the app logs as an error, or lets through, is in the reply as an error.
      if (!call || !swallowed || logged.some(({ data }) => data.message.includes(error))) continue;
      const location = await sources.ofStack(tab.project, stack);
      const site =
        location?.mapped && location.line
          ? { file: location.file, line: location.line }
          : data[all.indexOf(call)]?.site;
      const values = tab.debugger.valuesOf(stack) ?? [];
      log.record(
        "exception",
        { error, swallowed, values, start, parent: call.id, site },
        placeOf(call.cause, start),
      );
    }
    const rootOf = (call: PageCall): PageCall => (call.parent ? rootOf(call.parent) : call);
    for (const { changes, contextId } of reports) {
      for (const { at, call: id, cause, ...change } of changes) {
        const [call, start] = [calls.callIn(contextId, id), calls.timeIn(contextId, at)];
        const own = cause.step ? { step: cause.step } : (call?.cause ?? { at: start });
        log.record("state", { ...change, start, parent: call && rootOf(call).id }, placeOf(own, start));
      }
    }
    const suspects = reports.flatMap((report) => report.suspects);
    log.record("recorded", { since, gaps: failures.length > 0 ? failures : gaps, suspects }, { tab: tab.id });
  }
}
