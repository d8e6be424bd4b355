import type { ErrorEntry, Incident } from "../../errors/entry.ts";
import type { RecalledError } from "../../errors/feed.ts";
import type { InteractionData } from "../../protocol/events.ts";
import { Failure } from "../../protocol/failure.ts";
import type { Locator } from "../../protocol/page-engine.ts";
import { MASK, maskUrl } from "../../protocol/secrets.ts";
import { TARGET_DOWN } from "../../proxy/health.ts";
import { historyVisit, reach } from "../chromium/navigation.ts";
import type { ManagedTab } from "../chromium/tab.ts";
import { load } from "../pool.ts";
import type { Scene } from "../scene.ts";
import { poll } from "../seeing/waiting.ts";
import { wordsOf } from "../seeing/words.ts";
import { findAll } from "../targets.ts";
import { click, type Outcome, select, type } from "./actions.ts";
import { withEffects } from "./effects.ts";
import { press } from "./managed-actions.ts";
import type { Step } from "./replay-plan.ts";

const LOAD_MS = 15_000;
const FIND_MS = 3000;
/** An error is waited for as long as it took the first time, and this much more. */
const LINGER = { extraMs: 500, maxMs: 10_000 };

export interface Replayed {
  verdict: "still_fails" | "not_reproduced" | "incomplete";
  taken: number;
  /** Why it is incomplete. */
  reason?: string;
  errors: Incident[];
}

/** Takes the steps in a tab of their own. A fix is reported only when every one of them ran. */
export async function replaySteps(
  scene: Scene<ManagedTab>,
  recalled: RecalledError,
  steps: Step[],
): Promise<Replayed> {
  const { errors, project, timeline } = scene.workspace;
  const [sinceSeq, startedAt] = [timeline.seq, Date.now()];
  // A server that is still down from its crash says nothing about the fault.
  const originals = [
    recalled.incident,
    ...recalled.incident.effects.filter(({ category }) => category !== TARGET_DOWN),
  ];
  let seen: Incident[] = [];
  const isBack = async (): Promise<boolean> => {
    seen = await errors.collect(project, { sinceSeq });
    return seen.some((incident) =>
      // A cause is listed with its effects, also where it has not happened again itself.
      [incident, ...incident.effects].some(
        (entry) => entry.lastSeen >= startedAt && originals.some((original) => isSameError(entry, original)),
      ),
    );
  };

  let taken = 0;
  let reason = await obstacleIn(() => open(scene, recalled.url));
  await errors.collect(project, { after: sinceSeq });
  for (const step of steps) {
    if (reason || (await isBack())) break;
    const obstacle = step.obstacle ?? (await obstacleIn(() => take(scene, step)));
    if (obstacle) reason = `could not take step ${taken + 1} of ${steps.length}, ${step.label}: ${obstacle}`;
    else taken++;
  }
  const { page } = recalled.incident;
  if (page && !reason && !(await isBack())) reason = await obstacleIn(() => returnTo(scene, page));
  const lingerMs = delayOf(scene, recalled) + LINGER.extraMs;
  const allowed = reason ? 0 : Math.min(lingerMs, scene.allow(LINGER.maxMs));
  if (await poll(scene, allowed, isBack)) return { verdict: "still_fails", taken, errors: seen };
  // With no step to fail, nothing else shows that the page never got as far as the faulty code.
  const isBroken = seen.some(
    ({ severity, category }) => severity === "error" && category !== "console.error",
  );
  if (steps.length === 0 && isBroken) reason ??= "the page failed in another way while it loaded";
  reason ??=
    recalled.gap ??
    (allowed < lingerMs ? "the error first came long after the last step; pass a longer timeout" : undefined);
  return { verdict: reason ? "incomplete" : "not_reproduced", taken, reason, errors: seen };
}

/** The id is not enough: an edit may move the faulty line, and a message may hold a time or a serial number. */
function isSameError(one: ErrorEntry, other: ErrorEntry): boolean {
  const gist = ({ category, message }: ErrorEntry): string =>
    `${category} ${message.replace(/\w*\d\w*/g, "0")}`;
  return one.id === other.id || gist(one) === gist(other);
}

async function obstacleIn(work: () => Promise<unknown>): Promise<string | undefined> {
  try {
    await work();
    return undefined;
  } catch (error) {
    if (error instanceof Failure) return error.message;
    throw error;
  }
}

async function open({ tab, allow }: Scene<ManagedTab>, url: string): Promise<void> {
  if (url.includes(MASK) || url.includes(encodeURIComponent(MASK)))
    throw new Failure("the page's URL holds a masked value");
  await load(tab, url, allow(LOAD_MS));
  const { status = 200, loading } = tab.state;
  tab.state.check();
  if (loading) throw new Failure("the page did not finish loading");
  if (status >= 400) throw new Failure(`the page answered ${status}`);
  const [wanted, reached] = [new URL(url), new URL(tab.url)];
  if (
    reached.origin !== wanted.origin ||
    (reached.pathname !== wanted.pathname && /log.?in|sign.?in|auth/i.test(reached.pathname))
  ) {
    throw new Failure(`the page led to ${maskUrl(tab.url)}; sign in with the browser tool first`);
  }
}

async function take(scene: Scene<ManagedTab>, { action, interaction }: Step): Promise<void> {
  const { value = "", key = "", control, url } = interaction;
  await returnTo(scene, url);
  const query = action === "press" && !control ? {} : { ref: await findAgain(scene, interaction) };
  const act = (): Promise<Outcome> => {
    if (action === "press") return press(scene, query, key);
    if (action === "type") return type(scene, query, value, false);
    return action === "select" ? select(scene, query, value) : click(scene, query, action);
  };
  const { unfinished } = (await act()).effects;
  scene.tab.state.check();
  if (unfinished.length > 0) throw new Failure(`${unfinished[0]} did not finish`);
}

/** The browser's Back and Forward leave no interaction. They show only in the URL of what came next. */
async function returnTo(scene: Scene<ManagedTab>, url: string): Promise<void> {
  const visit = maskUrl(scene.tab.url) === url ? undefined : await historyVisit(scene.tab, url);
  if (!visit) return;
  await withEffects(scene, async (begin) => {
    await begin({ action: "back" });
    await visit();
    await reach(scene.tab, "load", scene.allow(LOAD_MS));
  });
}

/** By role and name. The selector only tells lookalikes apart, or finds what has no role. */
async function findAgain(scene: Scene, { control, target }: InteractionData): Promise<string> {
  const { role, name = target.text ?? "", row, selector = target.selector || undefined } = control ?? {};
  const locators: Locator[] = [
    ...(role ? [{ role, name, row }] : []),
    ...(selector ? [{ role, selector, row }] : []),
  ];
  const spelling = (text: string): string => wordsOf(text).join("").slice(0, 40);
  let ref: string | undefined;
  await poll(scene, FIND_MS, async () => {
    for (const locator of locators) {
      const { matches, count } = await findAll(scene, locator);
      const [only] = matches;
      if (only && count === 1 && spelling(only.name) === spelling(name))
        ref ??= scene.workspace.refs.name(only);
      if (ref) break;
    }
    return ref;
  });
  if (ref) return ref;
  throw new Failure(
    `no single such element is on ${maskUrl(scene.tab.url)}. The page may need a sign-in, or other data.`,
  );
}

/** How long after the last step, or the load, the error came the first time. */
function delayOf({ workspace }: Scene, { incident, steps, url }: RecalledError): number {
  const loads = workspace.timeline.events(workspace.project, { types: ["refresh"] });
  const last = steps.at(-1) ?? loads.findLast((load) => load.url === url && load.time <= incident.lastSeen);
  // One that keeps coming, as a poll's does, tells nothing by its last time.
  return last && incident.count === 1 ? Math.max(0, incident.lastSeen - last.time) : 0;
}
