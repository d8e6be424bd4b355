import type { Incident } from "../../errors/entry.ts";
import { Failure } from "../../protocol/failure.ts";
import type { Changes, DocumentState } from "../../protocol/page-engine.ts";
import { maskUrl } from "../../protocol/secrets.ts";
import { DialogIsOpen } from "../chromium/tab-state.ts";
import type { Realm } from "../realm.ts";
import { formatNode, type Refs } from "../refs.ts";
import { isDestructive } from "../risk.ts";
import type { Scene } from "../scene.ts";
import type { Aftermath, Deed, Settle, Target } from "../surface.ts";

const EFFECTS_MS = 5000;
/** A dev server may compile a page when it is first asked for. */
const NAVIGATION_MS = 15_000;
const MAX_CHANGES = { usual: 6, besideErrors: 1 };

export interface Effects extends Aftermath {
  /** Where the tab is now, if that has changed. */
  page?: { url: string; title: string };
  changes: string[];
  errors: Incident[];
}

/** Call it just before the first input. Further calls do nothing. */
export type Begin = (deed: Omit<Deed, "target">, target?: Target) => Promise<void>;

interface Start {
  seq: number;
  url: string;
  top?: Realm;
  marked: Realm[];
  target?: Target;
  settle: Settle;
}

/** Takes the tab's turn, runs an action, and tells what it caused. */
export function withEffects(
  scene: Scene,
  action: (begin: Begin) => Promise<unknown>,
  settleMs: number = EFFECTS_MS,
): Promise<Effects> {
  const { tab, workspace } = scene;
  return tab.turns.take(async () => {
    let start: Start | undefined;
    const begin: Begin = async (data, target) => {
      if (start) return;
      const isNavigation = /^(?:navigate|reload|back|forward)$/.test(data.action);
      const top = isNavigation
        ? undefined
        : data.action === "dialog"
          ? await tab.knownTop?.()
          : await tab.top();
      const marked = [...new Set([target?.realm, top])].filter((realm) => realm !== undefined);
      // A page with an open dialog answers nothing. It still has the mark of the action that opened the dialog.
      const mark = (realm: Realm): Promise<void> =>
        realm.call("mark", realm === target?.realm ? target.handle : undefined);
      if (data.action !== "dialog") await Promise.all(marked.map(mark));
      const before = { seq: workspace.timeline.seq, url: tab.url, top, marked, target };
      const named = target && { role: target.role, name: target.name, row: target.row };
      start = { ...before, settle: await tab.begin({ ...data, target: named }) };
    };
    await action(begin).catch((error) => {
      // A dialog that the action brought up is an effect like any other.
      if (!(start && error instanceof DialogIsOpen)) throw error;
    });
    if (!start) return { opened: [], downloads: [], unfinished: [], changes: [], errors: [] };
    return gather(scene, start, settleMs);
  });
}

async function gather(scene: Scene, start: Start, settleMs: number): Promise<Effects> {
  const { tab, workspace } = scene;
  const aftermath = await start.settle(settleMs && scene.allow(settleMs), scene.allow(NAVIGATION_MS));
  const errors = await workspace.errors.collect(workspace.project, { after: start.seq });
  const effects = { ...aftermath, errors, changes: [] };
  if (aftermath.dialog || aftermath.closed || aftermath.leaving) return effects;
  const top = await tab.top().catch(unlessExpected);
  const request = {
    limit: errors.length > 0 ? MAX_CHANGES.besideErrors : MAX_CHANGES.usual,
    besideErrors: errors.length > 0,
    follow: !isDestructive(start.target?.name),
  };
  const read = async (realm: Realm): Promise<string[]> => {
    const changes = await realm.call("changes", request).catch(unlessExpected);
    return changes ? describeChanges(changes, realm, workspace.refs, start.target) : [];
  };
  const [state, ...changes] = await Promise.all([
    top?.call("state").catch(unlessExpected),
    ...(top === start.top ? start.marked : []).map(read),
  ]);
  const moved = state && (top !== start.top || state.url !== start.url);
  return { ...effects, changes: changes.flat(), page: moved ? pageOf(state) : undefined };
}

function pageOf({ url, title }: DocumentState): Effects["page"] {
  return { url: maskUrl(url), title };
}

/** The action has happened; a page that has meanwhile gone or stalled only leaves less to tell. */
function unlessExpected(error: unknown): undefined {
  if (error instanceof Failure) return undefined;
  throw error;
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
