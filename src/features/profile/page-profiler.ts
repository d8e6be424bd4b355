import { z } from "zod";
import { line, stack, word } from "../../core/timeline/kinds/bounds.ts";
import { bundlePage } from "../../lib/platform/bundle-page.ts" with { type: "macro" };
import type { ManagedTab } from "../browser/chromium/managed-tab.ts";
import { cluesSchema } from "../inbox/submission.ts";
import { CALLER } from "./callers.ts";

/** Calls `page/profile/`, and checks its answers, since the page could have changed them. */

const BUNDLE: string = bundlePage("profile/index.ts", "iife");
const SOURCE_URL = "//# sourceURL=agnt://page/__devtool_/profile.js";
const PROFILER = 'window[Symbol.for("agnt.profiler")]';

const ANSWERS = {
  watchRenders: z.unknown(),
  takeRenders: z.array(
    z.object({
      component: word,
      count: z.number(),
      ms: z.number(),
      props: z.array(word),
      clues: cluesSchema,
    }),
  ),
  watchRegistrations: z.unknown(),
  registrations: z.array(
    z.object({
      kind: z.enum(["listener", "timer", "element"]),
      what: line,
      stack,
      clues: cluesSchema.optional(),
      count: z.number(),
    }),
  ),
  hasUnwatchedComponents: z.boolean(),
  waits: z.object({
    now: z.number(),
    waits: z.array(
      z.object({
        kind: z.enum(["timer", "socket", "worker"]),
        start: z.number(),
        end: z.number().optional(),
        stack,
      }),
    ),
    changes: z.array(z.number()),
  }),
  stop: z.unknown(),
};
const traits = z.object({ name: word, values: z.array(line), clues: cluesSchema });

export type Answer<Method extends keyof typeof ANSWERS> = z.output<(typeof ANSWERS)[Method]>;

async function evaluate(tab: ManagedTab, expression: string): Promise<unknown> {
  const reply = await tab
    .ask(tab.session.send("Runtime.evaluate", { expression, returnByValue: true }))
    .catch(() => undefined);
  return reply?.result.value;
}

export async function installProfiler(tab: ManagedTab): Promise<void> {
  await evaluate(tab, BUNDLE + SOURCE_URL);
}

/** Watches the waits of the tab's document, and of each that follows until the result is disposed. */
export async function watchWaits(tab: ManagedTab): Promise<AsyncDisposable> {
  const source = `if (window === top) { ${BUNDLE};${PROFILER}.watchWaits(${CALLER}) }${SOURCE_URL}`;
  const { identifier } = await tab.ask(
    tab.session.send("Page.addScriptToEvaluateOnNewDocument", { source, runImmediately: true }),
  );
  return {
    async [Symbol.asyncDispose](): Promise<void> {
      await tab
        .ask(tab.session.send("Page.removeScriptToEvaluateOnNewDocument", { identifier }))
        .catch(() => {});
    },
  };
}

/** Nothing, if the document that it was installed in has gone. */
export async function askProfiler<Method extends keyof typeof ANSWERS>(
  tab: ManagedTab,
  method: Method,
): Promise<Answer<Method> | undefined> {
  return ANSWERS[method].safeParse(await evaluate(tab, `${PROFILER}?.${method}()`)).data as
    | Answer<Method>
    | undefined;
}

export async function traitsOf(
  tab: ManagedTab,
  backendNodeId: number,
): Promise<z.output<typeof traits> | undefined> {
  const { session } = tab;
  try {
    await installProfiler(tab);
    const { objectId = "" } = (await tab.ask(session.send("DOM.resolveNode", { backendNodeId }))).object;
    const functionDeclaration = `function () { return ${PROFILER}.traitsOf(this) }`;
    const { result } = await tab.ask(
      session.send("Runtime.callFunctionOn", { objectId, functionDeclaration, returnByValue: true }),
    );
    await session.send("Runtime.releaseObject", { objectId });
    return traits.parse(result.value);
  } catch {
    return undefined;
  }
}

/** The debugger's id for an image with one of these addresses that has nothing to give it a size before it loads. */
export async function unsizedImage(tab: ManagedTab, urls: string[]): Promise<number | undefined> {
  const expression = `[...document.images].find((image) => ${JSON.stringify(urls)}.includes(image.currentSrc) &&
    getComputedStyle(image).aspectRatio === "auto" && String(image.computedStyleMap().get("height")) === "auto")`;
  const { objectId } = (await tab.ask(tab.session.send("Runtime.evaluate", { expression }))).result;
  if (!objectId) return undefined;
  const { node } = await tab.ask(tab.session.send("DOM.describeNode", { objectId }));
  await tab.session.send("Runtime.releaseObject", { objectId });
  return node.backendNodeId;
}
