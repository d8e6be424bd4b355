import { framesOf } from "../../../core/source/frames.ts";
import type { SourceLocation } from "../../../core/source/source-mapper.ts";
import { findInTemplates } from "../../../core/source/templates.ts";
import type { HandlerClue, HandlerSearch, StepReport } from "../../../core/tabs/page-engine.ts";
import { type Realm, unlessExpected } from "../../../core/tabs/realm.ts";
import type { Target } from "../../../core/tabs/tab.ts";
import { maskText, maskUrl } from "../../../core/timeline/masking.ts";
import { oneLine, quote } from "../../../lib/text.ts";
import { formatDuration } from "../../../lib/time.ts";
import type { TabContext } from "../context.ts";
import { place } from "./activity.ts";

/** What to say of a step that seems to have done nothing. "Nothing happened" is a claim, so it is the last resort. */

const MAX_TIMERS = 2;
/** A library's longer timer is housekeeping, such as a cache's expiry. */
const MAX_LIBRARY_TIMER_MS = 60_000;

/** The app's own timers; a library's too, where the step `isSilent` otherwise. */
export async function pendingTimers(
  { workspace }: TabContext,
  reports: StepReport[],
  isSilent: boolean,
): Promise<string[]> {
  const { project, parts } = workspace;
  const timers = reports.flatMap(({ timers }) => timers).sort((a, b) => a.ms - b.ms);
  const lines = await Promise.all(
    timers.map(async ({ ms, stack = "" }) => {
      const direct = await parts.sources.ofStack(project, callerIn(stack));
      if (!direct && !(isSilent && ms <= MAX_LIBRARY_TIMER_MS)) return [];
      const location = direct ?? (await parts.sources.ofStack(project, stack));
      return `Pending: a timer of ${formatDuration(ms)}${location ? `, set at ${place(location)}` : ""}`;
    }),
  );
  return [...new Set(lines.flat())].slice(0, MAX_TIMERS);
}

export async function explainSilence(
  context: TabContext,
  { target, expects }: { target?: Target; expects?: string[] },
  reports: [Realm, StepReport][],
): Promise<string | undefined> {
  if (reports.some(([, { watched }]) => !watched))
    return "No change was seen, but agnt cannot watch this page's console and timers. Reloading it may help.";
  if (!expects) return undefined;
  const quiet = reports.flatMap(([realm, { quiet }]) => (quiet ? { ...quiet, realm } : []));
  const seen = quiet.flatMap(({ mutations, scrolled, focused, link, script, calls, realm }) => [
    ...mutations.map((mutation) => oneLine(maskText(mutation), 120)),
    ...(scrolled ? ["something scrolled"] : []),
    ...(focused ? [`the focus is on ${context.workspace.refs.label({ ...focused, realm })}`] : []),
    ...(link ? [`the browser was left to open ${quote(maskUrl(link))}`] : []),
    ...(script ? [`the page loaded ${oneLine(maskUrl(script), 100)}`] : []),
    ...calls.map((name) => `the page called ${oneLine(name, 40)}`),
  ]);
  if (seen.length > 0) return `No text changed, but ${seen.slice(0, 3).join("; ")}.`;
  // The target's own frame was watched.
  const unwatched = new Set(
    quiet.filter(({ realm }) => realm === (target?.realm ?? realm)).flatMap(({ unwatched }) => unwatched),
  );
  const except =
    unwatched.size > 0 ? ` (inside a ${oneLine([...unwatched].join(" or a "), 40)}, none would be seen)` : "";
  const search = await target?.realm.call("handlers", target.handle, expects).catch(unlessExpected);
  const handler = search ? ` ${await describeHandler(context, search)}` : "";
  return `Nothing happened: no request, log, error, timer, navigation or change to the page${except}.${handler}`;
}

async function describeHandler(context: TabContext, { clues, scripts }: HandlerSearch): Promise<string> {
  for (const clue of clues) {
    // Libraries listen on the document for their own ends, and a search of every script for each would be slow.
    const where = await whereWritten(context, clue, clue.on === "document" ? [] : scripts);
    if (!where) continue;
    if (clue.on === "element") return `Its handler is ${where}.`;
    if (clue.on === "form") return `Its form's handler is ${where}.`;
    const holder = clue.on === "document" ? "the document" : `the <${oneLine(clue.tag, 40)}> around it`;
    return `It has no listener of its own; ${holder} has one ${where}.`;
  }
  const near = clues.find(({ on }) => on !== "document");
  if (near?.on === "element")
    return "It has a listener, but none that could be placed in the app's own code.";
  return clues.length > 0 ? "It has no listener of its own." : "It has no listener.";
}

/** A function has no address, so its text is looked for: first in the scripts that added it, and then in all. */
export async function whereWritten(
  { workspace }: TabContext,
  clue: HandlerClue,
  scripts: string[],
): Promise<string | undefined> {
  const {
    project,
    parts: { sources },
  } = workspace;
  const { source = "", stack = "", attribute, type } = clue;
  if (attribute) {
    const written = await findInTemplates(project, attribute);
    return `in its attribute on${oneLine(type, 20)}=${quote(maskText(attribute))}${written ? ` at ${place({ ...written, mapped: true })}` : ""}`;
  }
  const added = await sources.ofStack(project, callerIn(stack));
  const near = [...new Set(framesOf(stack).map(({ url }) => url))];
  let found: SourceLocation[] = [];
  for (const urls of source.includes("[native code]") || !source ? [] : [near, scripts]) {
    if (found.length === 0) found = await sources.ofText(project, source, urls);
  }
  const location = found.length === 1 ? found[0] : added;
  return location && `at ${place(location)}`;
}

/** The first frame is that of agnt's instrument or of React, and the second is its caller's. */
function callerIn(stack: string): string {
  return stack.split("\n").filter((frame) => /:\d+:\d+\)?$/.test(frame))[1] ?? "";
}
