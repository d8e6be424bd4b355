import type { Reply } from "../../core/tool/context.ts";
import { Failure, UsageFailure } from "../../lib/failure.ts";
import { shortHash } from "../../lib/platform/paths.ts";
import { oneLine } from "../../lib/text.ts";
import { type ManagedTab, requireManaged } from "../browser/chromium/managed-tab.ts";
import { type BrowserContext, inTab, type TabContext } from "../browser/context.ts";
import {
  describeCall,
  type ParsedCall,
  parseCalls,
  parseFlowStep,
  reasonIn,
  runCall,
} from "../flows/calls.ts";
import { type Call, readFlow } from "../flows/flow-file.ts";
import { inFreshTab, withOrigin } from "../flows/run-flow.ts";

/** These come before what is measured, if a scenario starts with them. */
const SETUP = ["navigate", "mock", "emulate", "storage", "resize"];

/** The steps to profile, in a tab that their setup has prepared. */
export interface Scenario {
  context: TabContext<ManagedTab>;
  name: string;
  key: string;
  steps: ParsedCall[];
  take(step: ParsedCall): Promise<void>;
}

/** A flow runs in a fresh tab, and given steps in the caller's current one, where its refs hold. */
export async function withScenario(
  outer: BrowserContext,
  { steps, flow }: { steps?: Call[]; flow?: string },
  work: (scenario: Scenario) => Promise<Reply>,
): Promise<Reply> {
  if (!steps === !flow)
    throw new UsageFailure("Give either steps, as in browser batch, or the name of a flow.");
  const begin = async (context: TabContext<ManagedTab>, all: ParsedCall[]): Promise<Reply> => {
    const take = async (step: ParsedCall): Promise<void> => {
      context.signal.throwIfAborted();
      const reply = await runCall(context, step, context.tab.id);
      if (reply.failed)
        throw new Failure(
          `Step ${all.indexOf(step) + 1}, ${describeCall(step.call)}, failed, so there is no profile: ${reasonIn(reply)}`,
        );
    };
    const first = all.findIndex(({ action }) => !SETUP.includes(action.name));
    if (first < 0) throw new UsageFailure("These steps only open a page. Profile that with load.");
    for (const step of all.slice(0, first)) await take(step);
    const measured = all.slice(first);
    const name = flow ?? oneLine(measured.map(({ call }) => describeCall(call)).join(", "), 100);
    const { pathname = "", search = "" } = URL.parse(context.tab.url) ?? {};
    const key = flow ?? shortHash(JSON.stringify([pathname + search, measured.map(({ call }) => call)]));
    return work({ context, name, key, steps: measured, take });
  };
  if (flow) {
    const read = readFlow(outer.workspace.project, flow, parseFlowStep);
    return inFreshTab(outer, read, {}, (context, origin) =>
      begin(
        context,
        read.steps.map((step) => parseFlowStep(withOrigin(step, origin))),
      ),
    );
  }
  const parsed = parseCalls(steps ?? []);
  if (parsed.some(({ input }) => input.tab))
    throw new UsageFailure("A profile is taken in your current tab. Leave tab out of its steps.");
  if (parsed[0]?.action.name === "navigate") await outer.workspace.openTab(outer.caller);
  return inTab(outer, undefined, false, (own) =>
    begin({ ...own, tab: requireManaged(own.tab, "profile") }, parsed),
  );
}
