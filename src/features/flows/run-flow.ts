import { textOf } from "../../core/timeline/events.ts";
import { agentOf } from "../../core/tool/agent.ts";
import { Failure, UsageFailure } from "../../lib/failure.ts";
import { oneLine } from "../../lib/text.ts";
import type { ManagedTab } from "../browser/chromium/managed-tab.ts";
import { toUrl } from "../browser/chromium/navigation.ts";
import { BrowserStorage } from "../browser/chromium/storage.ts";
import type { BrowserContext, TabContext } from "../browser/context.ts";
import { describeEmulation } from "../browser/emulation.ts";
import { effects } from "../browser/schemas.ts";
import type { StorageState } from "../browser/storage-state.ts";
import { formatEntries } from "../errors/format.ts";
import { trustOf } from "../servers/config/trust.ts";
import { describeCall, hasTime, parseFlowStep, reasonIn, runCall } from "./calls.ts";
import { changesBetween } from "./changes.ts";
import { type Call, type Flow, isPath, powerOf } from "./flow-file.ts";
import { isSignInName } from "./identity.ts";
import { keepPass, lastPass, observe } from "./last-pass.ts";

export type Verdict = "passed" | "failed" | "incomplete";

export interface FlowResult {
  name: string;
  verdict: Verdict;
  /** Why the flow did not pass. */
  reason?: string;
  steps_taken: number;
  /** Counted from 1. */
  failed_step?: number;
  duration_ms: number;
  /** How this run differs from the last run that passed. Absent if it was not compared. */
  changes?: string[];
  /** Whether later runs are compared with it. */
  is_basis?: boolean;
}

export interface Place {
  url?: string;
  proxy_id?: string;
}

type Context = TabContext<ManagedTab>;
type Ending = Pick<FlowResult, "verdict" | "reason" | "steps_taken" | "failed_step">;

/** Called before the step with this index, and once more after the last. */
type BeforeStep = (context: Context, at: number) => Promise<void>;

export async function runFlow(
  context: BrowserContext,
  flow: Flow,
  place: Place,
  beforeStep?: BeforeStep,
): Promise<FlowResult> {
  const { workspace } = context;
  const startedAt = Date.now();
  const outcome = await inFreshTab(context, flow, place, async (own, origin) => {
    const { emulation } = own.tab.emulator;
    const { project, parts } = workspace;
    await parts.instrumentation.collectCoverage(project, true);
    const ending = await takeSteps(own, flow.steps, origin, beforeStep).finally(() =>
      parts.instrumentation.collectCoverage(project),
    );
    parts.coverage.noteFlow(project, flow.name, { tab: own.tab.id, from: startedAt, to: Infinity });
    if (ending.verdict === "passed") await beforeStep?.(own, flow.steps.length);
    // A run that stopped early lacks all that would have followed, which is no news.
    const isWhole = flow.steps.slice(ending.steps_taken).every(({ action }) => action === "expect");
    if (!isWhole || own.tab.state.interrupted) return ending;
    const [before, observation] = [lastPass(workspace, flow), await observe(own)];
    // What a run shows under conditions that are not the flow's own is no basis for the next.
    const isBasis =
      ending.verdict === "passed" &&
      describeEmulation(emulation).length === 0 &&
      workspace.parts.mocks.usedBy(own.tab, startedAt).length === 0;
    if (isBasis) keepPass(workspace, flow, observation);
    return { ...ending, changes: before && changesBetween(before, observation), is_basis: isBasis };
  }).catch((error) => incomplete(error));
  return { name: flow.name, ...outcome, duration_ms: Date.now() - startedAt };
}

export function incomplete(error: unknown): Ending {
  if (!(error instanceof Failure)) throw error;
  return { verdict: "incomplete", reason: error.message, steps_taken: 0 };
}

export function requireTrust({ workspace }: BrowserContext, flow: Flow): void {
  const at = flow.steps.findIndex(powerOf);
  const trust = at < 0 ? "trusted" : trustOf(flow.file, workspace.parts.paths);
  if (trust === "trusted") return;
  const why = trust === "changed" ? "has changed since it was trusted" : "was not saved on this machine";
  throw new Failure(
    `step ${at + 1} ${oneLine(powerOf(flow.steps[at] as Call) ?? "", 120)}, and the flow ${why}. Ask the user to run agnt trust.`,
  );
}

/** A tab whose cookies and storage are its own, and hold only the caller's sign-in. */
export async function inFreshTab<Result>(
  context: BrowserContext,
  flow: Flow,
  place: Place,
  work: (context: Context, origin: string) => Promise<Result>,
): Promise<Result> {
  const { pool, workspace } = context;
  requireTrust(context, flow);
  const origin = originFor(context, flow, place);
  const browser = await workspace.start(context.caller);
  const signIn = flow.steps.some(signsIn) ? undefined : await signInOf(context, origin);
  const jar = Symbol();
  // A flow's files are named from the project's root.
  const caller = { ...context.caller, cwd: workspace.project };
  const run = async (tab: ManagedTab): Promise<Result> => {
    if (signIn) await new BrowserStorage(browser, jar).write(signIn);
    return work({ ...context, caller, tab }, origin);
  };
  return pool.withScratchPage(caller, run, { recorded: true, jar });
}

function signsIn({ action, secret, load, clear }: Call): boolean {
  return Boolean(action === "type" ? secret && /pass|pwd|pin/i.test(String(secret)) : load || clear);
}

async function signInOf({ workspace, caller }: BrowserContext, origin: string): Promise<StorageState> {
  const agent = agentOf(caller);
  const storage = new BrowserStorage(await workspace.start(caller), workspace.current.jarOf(agent));
  const [cookies, items] = await Promise.all([
    storage.cookiesOf(origin),
    storage.read(origin, workspace.current.of(agent)),
  ]);
  const localStorage = items.filter(
    ({ name, value }) => isSignInName(name) || /\beyJ[\w-]+\.|token"/i.test(value),
  );
  return {
    cookies: cookies.filter(({ name, httpOnly }) => httpOnly || isSignInName(name)),
    origins: [{ origin, localStorage }],
  };
}

/** What a flow's paths count from. */
export function originFor(
  { workspace, caller }: BrowserContext,
  flow: Flow,
  { url, proxy_id = flow.proxy }: Place,
): string {
  const { project, parts } = workspace;
  const noBase = (): never => {
    throw new UsageFailure("url is where the app is served, like http://localhost:5173.");
  };
  if (url) return new URL(toUrl(url, noBase)).origin;
  if (proxy_id || parts.proxies.list(project).length > 0)
    return new URL(parts.proxies.find(project, proxy_id).localUrl).origin;
  const served = parts.instrumentation.servers(project).flatMap(({ urls }) => urls.slice(0, 1));
  const [found] = [
    workspace.current.of(agentOf(caller))?.url ?? "",
    ...(served.length === 1 ? served : []),
  ].filter((one) => one.startsWith("http"));
  if (found) return new URL(found).origin;
  throw new Failure("nothing serves the app. Start it with agnt up, or pass url.");
}

async function takeSteps(
  context: Context,
  steps: Call[],
  origin: string,
  beforeStep?: BeforeStep,
): Promise<Ending> {
  const { tab, signal } = context;
  for (const [at, step] of steps.entries()) {
    signal.throwIfAborted();
    const stop = (verdict: Verdict, reason: string, taken: number = at): Ending => ({
      verdict,
      reason: `step ${at + 1} of ${steps.length}, ${describeCall(step)}: ${reason}`,
      steps_taken: taken,
      failed_step: at + 1,
    });
    if (!hasTime(context)) return stop("incomplete", "the time ran out. Pass a longer timeout.");
    await beforeStep?.(context, at);
    const reply = await runCall(context, parseFlowStep(withOrigin(step, origin)), tab.id);
    const fault = await faultIn(context);
    if (fault) return stop(fault.verdict, fault.reason, at + Number(!reply.failed));
    if (reply.failed)
      return stop(reply.data.code === "COMPUTER_ASSERTION_FAILED" ? "failed" : "incomplete", reasonIn(reply));
    const { unfinished = [], status_code: status = 200 } = effects.safeParse(reply.data.effects).data ?? {};
    const expectsMore = steps[at + 1]?.action === "expect" || steps[at + 1]?.action === "wait";
    // The flow's own mock may hold a request, as for a race.
    const isHolding = steps
      .slice(0, at)
      .some(({ action, delay, fail }) => action === "mock" && (delay || fail === "hang"));
    if (unfinished.length > 0 && !expectsMore && !isHolding)
      return stop("incomplete", `${unfinished[0]} did not finish.`);
    if (status >= 400 && !expectsMore) return stop("incomplete", `the page answered ${status}.`);
  }
  return { verdict: "passed", steps_taken: steps.length };
}

export function withOrigin(step: Call, origin: string): Call {
  const takesOrigin = step.action === "navigate" || step.action === "storage";
  const url = String(step.url ?? "/");
  return takesOrigin && isPath(url) ? { ...step, url: origin + url } : step;
}

/** An uncaught error or a 5xx in the tab so far. */
async function faultIn({
  tab,
  workspace,
}: Context): Promise<{ verdict: Verdict; reason: string } | undefined> {
  await tab.flush();
  const faults = tab
    .events(["error", "http"])
    .filter((event) =>
      event.type === "error"
        ? event.data.kind !== "console"
        : event.data.status_code >= 500 && !event.data.mock?.staged,
    );
  const [first] = faults;
  if (!first) return undefined;
  if (first.type === "http" && first.data.proxied && first.data.error && first.data.resource === "document")
    return { verdict: "incomplete", reason: `the app did not answer. ${first.data.error}` };
  const incidents = await workspace.parts.errors.collect(workspace.project, { sinceSeq: first.seq - 1 });
  const own = incidents.filter((one) =>
    [one, ...one.effects].some(({ seq }) => faults.some((fault) => fault.seq === seq)),
  );
  return { verdict: "failed", reason: own.length > 0 ? formatEntries(own) : oneLine(textOf(first), 300) };
}
