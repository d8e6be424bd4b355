import type { AimRequest, Locator, Point } from "../../core/tabs/page-engine.ts";
import { DocumentGone, Objected, unlessFrameGone } from "../../core/tabs/realm.ts";
import type { Aimed, Target } from "../../core/tabs/tab.ts";
import { UsageFailure } from "../../lib/failure.ts";
import { quote } from "../../lib/text.ts";
import type { TabContext } from "./context.ts";
import { Refusal, refusalFor } from "./refusal.ts";

export interface TargetQuery extends Locator {
  ref?: string;
}

const ACTIONABLE_MS = 1500;
const RETRY_MS = 40;

export function namesTarget({ ref, selector, role, name }: TargetQuery): boolean {
  return [ref, selector, role, name].some((part) => part !== undefined);
}

/**
 * Runs `work` on the element that `query` names, again and again while that may help: an element may be
 * about to appear, or a cover to leave. `work` must do nothing to the page before it objects.
 */
export async function withTarget<Result>(
  context: TabContext,
  query: TargetQuery,
  work: (target: Target, attempt: number) => Promise<Result>,
): Promise<Result> {
  const deadline = Date.now() + context.allow(ACTIONABLE_MS);
  for (let attempt = 0; ; attempt++) {
    context.signal.throwIfAborted();
    // However slow the machine, a target gets the attempts that scroll it to other places.
    const isLast = attempt >= 3 && Date.now() >= deadline;
    let target: Target | undefined;
    try {
      target = await resolve(context, query);
      return await work(target, attempt);
    } catch (error) {
      if (isLast || !mayPass(error, query))
        throw target ? refusalFor(error, target, context.workspace.refs) : error;
    }
    await Bun.sleep(RETRY_MS);
  }
}

function mayPass(error: unknown, { ref }: TargetQuery): boolean {
  const isLocator = ref === undefined;
  if (error instanceof Refusal) return isLocator && error.code === "COMPUTER_TARGET_NOT_FOUND";
  if (!(error instanceof Objected)) return isLocator && error instanceof DocumentGone;
  const { reason, passing = false } = error.objection;
  return reason === "stale" ? isLocator || passing : /^(?:hidden|disabled|covered)$/.test(reason);
}

export async function aim(
  target: Target,
  attempt: number,
  enabled: boolean,
  { still = true, at, inside }: Partial<Pick<AimRequest, "still" | "at" | "inside">> = {},
): Promise<Aimed> {
  const local = await target.realm.call("aim", target.handle, { attempt, enabled, still, at, inside });
  return { ...target, local, point: await target.realm.pointInTab(local) };
}

/** As `aim`, for a click that follows at once. Real input has a guard, and in the top document it needs no frame drawn first. */
export function aimClick({ tab }: TabContext, target: Target, attempt: number, at?: Point): Promise<Aimed> {
  const isGuarded = !tab.synthetic && target.realm.ancestors.length === 0;
  return aim(target, attempt, true, { at, still: isGuarded ? "by-guard" : true });
}

async function resolve(
  context: TabContext,
  { ref, selector, role, name, hint, row }: TargetQuery,
): Promise<Target> {
  const isLocator = namesTarget({ selector, role, name });
  if ((ref !== undefined) === isLocator) {
    throw new UsageFailure("Name the element in one way: by ref, by selector, or by role and name.");
  }
  return ref === undefined ? locate(context, { selector, role, name, hint, row }) : recall(context, ref);
}

function recall({ workspace, tab }: TabContext, ref: string): Target {
  const target = workspace.refs.find(ref);
  if (!target && workspace.refs.wasGiven(ref))
    throw new Refusal(
      "COMPUTER_REF_STALE",
      `${ref} is from before agnt restarted, or is too old. Take a snapshot.`,
    );
  if (!target) {
    const advice = /^@?e\d+$/.test(ref)
      ? "Take a snapshot."
      : "Refs look like e7; pass a CSS selector as selector.";
    throw new Refusal("COMPUTER_TARGET_NOT_FOUND", `No element has the ref ${quote(ref)}. ${advice}`);
  }
  const { tabId } = target.realm;
  if (tabId === tab.id) return target;
  throw new Refusal(
    "COMPUTER_REF_STALE",
    `${ref} is from tab ${tabId}, not ${tab.id}. Pass tab "${tabId}", or take a snapshot.`,
  );
}

/** Every match in the page and its frames. `matches` holds the first few. */
export async function findAll(
  { tab }: TabContext,
  locator: Locator,
): Promise<{ matches: Target[]; count: number }> {
  const realms = await (await tab.top()).family();
  const results = await Promise.all(
    realms.map(async (realm) => {
      const search = realm.refresh().then(() => realm.call("locate", locator));
      const { matches = [], count = 0 } = (await search.catch(unlessFrameGone(realm))) ?? {};
      return { count, matches: matches.map((match) => ({ ...match, realm })) };
    }),
  ).catch((error) => {
    throw error instanceof Objected
      ? new UsageFailure(`${quote(locator.selector ?? "")} ${error.objection.detail}.`)
      : error;
  });
  return {
    matches: results.flatMap(({ matches }) => matches),
    count: results.reduce((sum, { count }) => sum + count, 0),
  };
}

async function locate(context: TabContext, locator: Locator): Promise<Target> {
  const { matches, count } = await findAll(context, locator);
  if (count === 1) return matches[0] as Target;
  const { selector, role, name, row } = locator;
  const wanted = [selector && quote(selector), role, name && quote(name), row && `in ${quote(row)}`]
    .filter(Boolean)
    .join(" ");
  if (count === 0)
    throw new Refusal(
      "COMPUTER_TARGET_NOT_FOUND",
      `Nothing matches ${wanted}. Take a snapshot to see what is there.`,
    );
  const lines = matches.map((match) => context.workspace.refs.line(match));
  const rest = count > lines.length ? [`… and ${count - lines.length} more`] : [];
  throw new Refusal(
    "COMPUTER_TARGET_AMBIGUOUS",
    [`${count} elements match ${wanted}. Choose one by ref:`, ...lines, ...rest].join("\n"),
  );
}
