import type { Verdict } from "../../../core/tabs/page-engine.ts";
import { Objected } from "../../../core/tabs/realm.ts";
import { type Aimed, nextStepId, type Target } from "../../../core/tabs/tab.ts";
import type { ClickKind, Step, StepTarget } from "../../../core/timeline/kinds/step.ts";
import { maskText } from "../../../core/timeline/masking.ts";
import { agentOf } from "../../../core/tool/agent.ts";
import { oneLine } from "../../../lib/text.ts";
import { DialogIsOpen } from "../chromium/tab-state.ts";
import type { TabContext } from "../context.ts";
import { Refusal, refusalFor } from "../refusal.ts";
import { type TargetQuery, withTarget } from "../targets.ts";
import { type Effects, gatherEffects, NO_EFFECTS, type Started } from "./effects.ts";

const EFFECTS_MS = 5000;
/** A dev server may compile a page when it is first asked for. */
const NAVIGATION_MS = 15_000;

export interface StepResult {
  /** What was done, in a line. */
  summary: string;
  ref?: string;
  effects: Effects;
  /** The input was sent, and the page did not take it. */
  failed?: boolean;
  /** Text that must show afterwards. */
  expected?: { text: string; shownBefore: boolean };
}

export interface StepOptions {
  /** A step that `leaves` the document does not touch it. One that answers a `dialog` cannot. */
  page?: "leaves" | "dialog";
  /** The events that should make something happen. With them, a step that does nothing says so. */
  expects?: string[];
  waitMs?: number;
  /** Called once the page has come to rest, unless it cannot answer. */
  atRest?(): Promise<void>;
}

/** Call it just before the first input. Further calls do nothing. */
export type Begin = (step: Step, target?: Target) => Promise<void>;

export function stepTarget({ role, name, row }: Target): StepTarget {
  return { role, name, row };
}

/** Runs an action while no other does in its tab, and tells what it caused. */
export function takeStep(
  context: TabContext,
  action: (begin: Begin) => Promise<unknown>,
  { page, expects, atRest, waitMs = EFFECTS_MS }: StepOptions = {},
): Promise<Effects> {
  const { tab } = context;
  return tab.mutex.run(async () => {
    let started: Started | undefined;
    const begin: Begin = async (step, target) => {
      if (started) return;
      const id = nextStepId();
      // A page with an open dialog answers nothing. It still has the mark of the step that opened the dialog.
      const top = page === "leaves" ? undefined : await (page === "dialog" ? tab.knownTop() : tab.top());
      const marked = [...new Set([target?.realm, top])].filter((realm) => realm !== undefined);
      const marks = page ? [] : marked;
      const [landmarks] = await Promise.all(
        marks.map((realm) =>
          realm.call("beginStep", id, realm === target?.realm ? target.handle : undefined, target?.row),
        ),
      );
      const exact =
        "target" in step && step.target ? { ...step, target: { ...step.target, ...landmarks } } : step;
      const taken = tab.beginStep(id, exact, agentOf(context.caller)?.id, page === "dialog");
      started = { step: taken, url: tab.url, top, marked, target, expects, atRest, settle: tab.watch(taken) };
    };
    try {
      await context.explainer?.begin(tab);
      await action(begin).catch((error) => {
        // A dialog that the action brought up is an effect like any other.
        if (!(started && error instanceof DialogIsOpen)) throw error;
      });
      const limits = { waitMs: waitMs && context.allow(waitMs), navigationMs: context.allow(NAVIGATION_MS) };
      return started ? await gatherEffects(context, started, limits) : NO_EFFECTS;
    } catch (error) {
      const { marked = [], step } = started ?? {};
      for (const realm of marked) realm.call("endStep", step?.pageId ?? "").catch(() => {});
      throw error;
    } finally {
      if (started) started.step.endedAt ??= Date.now();
    }
  });
}

/** Runs `work` on a target. `verb` opens the summary, to which `work` may add through `note`. */
export async function actOn(
  context: TabContext,
  query: TargetQuery,
  verb: string,
  work: (
    target: Target,
    step: { attempt: number; begin(step: Step): Promise<void>; note(text: string): void },
  ) => Promise<void>,
  options?: StepOptions,
): Promise<StepResult> {
  const { refs } = context.workspace;
  let [summary, ref] = ["", ""];
  let notice: string | undefined;
  const note = (text: string): void => {
    summary += text;
  };
  const effects = await takeStep(
    context,
    (begin) =>
      withTarget(context, query, (target, attempt) => {
        [summary, ref] = [`${verb} ${refs.label(target)}`, refs.name(target)];
        const start = async (step: Step): Promise<void> => {
          [notice] = await Promise.all([
            notice ?? target.realm.call("notice", target.handle),
            begin(step, target),
          ]);
        };
        return work(target, { attempt, begin: start, note });
      }),
    options,
  );
  return { summary: notice ? `${summary} (${maskText(oneLine(notice, 200))})` : summary, ref, effects };
}

/** Objects, so that the action is tried again, only where the page has seen nothing of the input. */
export function acceptVerdict(
  { outcome, objection }: Verdict,
  target: Target,
  { workspace }: TabContext,
): string {
  if (outcome === "blocked") throw new Objected(objection ?? { reason: "covered" }, target.realm);
  if (objection) throw refusalFor(new Objected(objection, target.realm), target, workspace.refs);
  if (outcome === "unseen") {
    const reason = `the input did not reach ${workspace.refs.label(target)}; a frame may have moved over it. Take a snapshot.`;
    throw new Refusal("COMPUTER_TARGET_COVERED", reason);
  }
  return outcome === "missed"
    ? ": it got the press but no click, having moved or been covered before the release"
    : "";
}

export async function clickAimed(
  context: TabContext,
  aimed: Aimed,
  kind: ClickKind,
  ready: () => Promise<void>,
): Promise<string> {
  return acceptVerdict(await context.tab.input.click(aimed, kind, ready), aimed, context);
}
