import type { Changes, StepReport } from "../../../core/tabs/page-engine.ts";
import { type Realm, unlessExpected } from "../../../core/tabs/realm.ts";
import type { Aftermath, Settle, SettleLimits, TakenStep, Target } from "../../../core/tabs/tab.ts";
import { maskText, maskUrl } from "../../../core/timeline/masking.ts";
import { oneLine, quote } from "../../../lib/text.ts";
import type { Incident } from "../../errors/incidents.ts";
import type { TabContext } from "../context.ts";
import { formatNode, type Refs } from "../refs.ts";
import { isDestructive } from "../risk.ts";
import { type Activity, activityOf } from "./activity.ts";
import type { Telling } from "./explainer.ts";
import { explainSilence, pendingTimers } from "./silence.ts";

const MAX_CHANGES = { usual: 6, besideErrors: 1 };

/** All that a step caused. */
export interface Effects extends Aftermath {
  /** Absent where nothing had to be done. */
  step?: string;
  /** Where the tab is now, if that has changed. */
  page?: { url: string; title: string };
  activity: Activity[];
  errors: Incident[];
  /** How many errors that something else set off came up in the tab meanwhile, for the first time. */
  unrelatedErrors: number;
  /** Why the browser did not submit a form. */
  blocked: string[];
  /** What a page that the step led to shows as an alert or an error. */
  alerts: string[];
  changes: string[];
  /** Timers that were too far off to wait for. */
  pending: string[];
  /** What there is to say where nothing else followed. */
  silence?: string;
  /** Where the call asked for it. It has the requests. */
  story?: Telling;
}

export const NO_EFFECTS: Effects = {
  opened: [],
  downloads: [],
  unfinished: [],
  activity: [],
  errors: [],
  unrelatedErrors: 0,
  blocked: [],
  alerts: [],
  changes: [],
  pending: [],
};

/** A step whose input is about to be sent. */
export interface Started {
  step: TakenStep;
  url: string;
  top?: Realm;
  /** The documents that were remembered as they were. */
  marked: Realm[];
  target?: Target;
  expects?: string[];
  atRest?(): Promise<void>;
  settle: Settle;
}

export async function gatherEffects(
  context: TabContext,
  started: Started,
  limits: SettleLimits,
): Promise<Effects> {
  const { tab, workspace } = context;
  const { step, marked, target } = started;
  const aftermath = await started.settle(
    limits,
    marked.filter((realm) => realm !== started.top),
  );
  const answers = !(aftermath.dialog || aftermath.closed || aftermath.leaving);
  const top = answers ? await tab.top().catch(unlessExpected) : undefined;
  const stayed = top !== undefined && top === started.top;
  const end = async (realm: Realm): Promise<[Realm, StepReport][]> => {
    const report = await realm
      .call("endStep", step.pageId, started.expects !== undefined)
      .catch(unlessExpected);
    return report ? [[realm, report]] : [];
  };
  const [state, , ...ends] = await Promise.all([
    top?.call("state").catch(unlessExpected),
    answers && started.atRest?.(),
    ...(stayed ? marked : top ? [top] : []).map(end),
  ]);
  const [lostProbes = []] = await Promise.all([
    workspace.parts.debugInUse()?.flushProbes(tab.project),
    tab.flush(),
  ]);
  step.endedAt = Date.now();
  const story = await context.explainer?.finish(step.id);

  const span = { id: step.id, after: step.seq, until: tab.timeline.seq };
  const reachedServer =
    tab.events(["http", "message"], step.seq).some((event) => event.step === step.id) ||
    aftermath.unfinished.length > 0 ||
    !stayed;
  const { incidents: errors, unrelated } = await workspace.parts.errors.ofStep(tab.project, tab.id, {
    ...span,
    reachedServer,
    hangs: aftermath.unfinished.length > 0,
  });
  const request = {
    limit: errors.length > 0 ? MAX_CHANGES.besideErrors : MAX_CHANGES.usual,
    besideErrors: errors.length > 0,
    follow: !isDestructive(target?.name, target?.hint),
  };
  const changesIn = async (realm: Realm): Promise<string[]> => {
    const changes = await realm.call("changes", request).catch(unlessExpected);
    return changes ? describeChanges(changes, realm, workspace.refs, target) : [];
  };
  const moved = state && (!stayed || state.url !== started.url);
  const [activity, alerts = [], ...changes] = await Promise.all([
    activityOf(context, { ...span, reachedServer }),
    moved ? top?.call("alerts").catch(unlessExpected) : undefined,
    ...(stayed ? marked : []).map(changesIn),
  ]);
  const reports = ends.flat();
  const effects: Effects = {
    ...aftermath,
    step: step.id,
    page: moved ? { url: maskUrl(state.url), title: state.title } : undefined,
    activity,
    errors,
    unrelatedErrors: unrelated,
    blocked: reports.flatMap(([realm, report]) => describeBlocked(report, realm, workspace.refs)),
    // A dev server's error page only repeats the error.
    alerts: alerts.map(maskText).filter((alert) => !errors.some(({ message }) => alert.includes(message))),
    changes: changes.flat(),
    pending: [],
    story,
  };
  const own = reports.map(([, report]) => report);
  effects.pending = await pendingTimers(context, own, isEmpty(effects));
  if (isEmpty(effects) && stayed && own.length === marked.length)
    effects.silence = await explainSilence(context, started, reports);
  effects.pending.push(...lostProbes);
  return effects;
}

function isEmpty({ page, dialog, closed, leaving, ...lists }: Effects): boolean {
  return (
    !(page || dialog || closed || leaving) &&
    Object.values(lists).every((list) => !Array.isArray(list) || list.length === 0)
  );
}

function describeBlocked({ blocked }: StepReport, realm: Realm, refs: Refs): string[] {
  return blocked.map(({ field, name, message }) => {
    const what = field ? refs.label({ ...field, realm }) : `the hidden field ${quote(name)}`;
    return `The browser blocked the form at ${what}: ${oneLine(message, 200)}`;
  });
}

function describeChanges(
  { target, appeared, vanished, more, blank }: Changes,
  realm: Realm,
  refs: Refs,
  acted?: Target,
): string[] {
  if (blank) return [`The ${realm.owner ? "frame" : "page"} is now blank.`];
  const line = ({ handle, ...node }: Changes["appeared"][number]): string =>
    handle === undefined ? formatNode(node) : refs.line({ ...node, handle, realm }, false);
  return [
    ...(target ? [`~ ${refs.line({ ...target, realm }, target.row !== acted?.row)}`] : []),
    ...appeared.map((node) => `+ ${line(node)}`),
    ...vanished.map((node) => `- ${formatNode({ ...node, states: [] })}`),
    ...(more > 0 ? [`… ${more} more changed`] : []),
  ];
}
