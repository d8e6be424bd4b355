import { z } from "zod";
import { duration, proxyId, raw } from "../parameters.ts";
import { defineTool } from "../tool.ts";
import { BROWSER_ACTIONS } from "./browser-actions.ts";
import { actionCandidate, box, boxInput, capture, effects, point, refusalCode } from "./observations.ts";

type Action = keyof typeof BROWSER_ACTIONS;

const words = (help: string, max: number = 2000): z.ZodOptional<z.ZodString> =>
  z.string().max(max).optional().describe(help);
const flag = (help: string): z.ZodDefault<z.ZodBoolean> => z.boolean().default(false).describe(help);
const count = (help: string, max: number): z.ZodOptional<z.ZodNumber> =>
  z.number().int().min(1).max(max).optional().describe(help);

const node = z.object({
  ref: z.string(),
  role: z.string(),
  name: z.string(),
  depth: z.number(),
  value: z.string().optional(),
  states: z.array(z.string()),
  box: box.optional(),
});
const basis = capture
  .pick({ url: true, targetId: true, viewport: true, dpr: true })
  .extend({ capturedAt: z.string() });

export const browserTool = defineTool({
  name: "browser",
  description:
    "Drive a browser. navigate, snapshot for refs, then act on a ref (or selector, or role+name). " +
    "Replies tell what the action caused, errors included. A COMPUTER_* refusal means nothing was clicked.",
  summary: "Drive a managed browser, or the user's own tab, by refs",
  effect: "destructive",
  input: z.object({
    action: z.enum(Object.keys(BROWSER_ACTIONS) as [Action, ...Action[]]),
    url: words("A URL, or a path of the proxy or the current page; for wait, a part of one", 1_000_000),
    proxy_id: proxyId,
    wait_until: z
      .enum(["commit", "domcontentloaded", "load", "networkidle"])
      .optional()
      .describe("When to answer; by default once the page has loaded and its first requests are over"),
    tab: words(
      "A tab of the managed browser (t2), or the user's own (page-1); by default the current one",
      100,
    ),
    ref: words("An element, from a snapshot", 200),
    selector: words("An element, by a CSS selector"),
    role: words("An element, by its role", 100),
    name: words("An element, by its whole accessible name"),
    row: words("With selector, role or name: words of the row that the element is in"),
    interactive: flag("List only what can be acted on"),
    find: words("List only what shows this text, with the rest of its row"),
    max_nodes: count("The most nodes to list, in place of the budget of 4,000 tokens", 10_000),
    text: words("The text to type, to wait for, or to answer a prompt with", 1_000_000),
    submit: flag("Press Enter afterwards"),
    double: flag("Double-click"),
    right: flag("Click with the right button"),
    expect_text: words("Text that the page must show afterwards"),
    key: words("A key or chord: Enter, ArrowDown, Control+a", 100),
    value: words("An option's label or value; for a multiple select, several with commas"),
    files: z.array(z.string()).min(1).max(100).optional().describe("Paths of the files"),
    to_ref: words("The element to drop on", 200),
    direction: z
      .enum(["up", "down", "left", "right", "top", "bottom"])
      .optional()
      .describe("Where to scroll"),
    amount: count("CSS pixels to scroll; by default most of a screen", 1_000_000),
    code: words("JavaScript; await works, and a function is called", 1_000_000),
    full_page: flag("Capture the whole page"),
    clip: boxInput.optional().describe("Capture this part of the viewport, in CSS pixels"),
    annotate: flag("Draw the refs on the picture"),
    width: count("The viewport's width in CSS pixels", 10_000),
    height: count("The viewport's height in CSS pixels", 10_000),
    dpr: z.number().min(0.25).max(5).optional().describe("The device pixel ratio"),
    device: words('A device to emulate, such as "iPhone 15" or "Pixel 5"', 100),
    accept: flag("Accept the dialog"),
    x: z.number().optional().describe("CSS pixels from the viewport's left edge"),
    y: z.number().optional().describe("CSS pixels from the viewport's top edge"),
    capture_id: words(
      "The capture that the point was read from; the click is refused if that place has changed",
      100,
    ),
    screenshot: flag("Take a screenshot too"),
    boxes: flag("Give each ref's box"),
    max_text_chars: z
      .number()
      .int()
      .min(0)
      .max(1_000_000)
      .optional()
      .describe("The most characters of text: 2000 for observe_bundle, 100000 for text"),
    instruction: words("What you want to do, in words"),
    top_n: z.number().int().min(1).max(100).default(8).describe("The most candidates to give"),
    include_disabled: flag("Rank disabled elements too"),
    error_id: words("The id of an error, from get_errors or an action's reply", 100),
    headed: z.boolean().optional().describe("Show the browser's window"),
    timeout: duration("ms").optional().describe("How long to wait, like 5s; a bare number is milliseconds"),
    raw,
  }),
  hints: {
    url: "or a path on the proxy",
    tab: "t2, or page-1: the user's own tab",
    row: "text of the element's row",
    find: "snapshot only rows with this text",
    expect_text: "must show afterwards",
    instruction: "observe_actions ranks refs for it",
    error_id: "replay repeats its steps, to check a fix",
    timeout: "like 5s",
  },
  output: z
    .object({
      status: z.enum(["ok", "refused"]),
      code: refusalCode,
      message: z.string(),
      ref: z.string(),
      point,
      synthetic: z.boolean(),
      effects,
      snapshot: z.string(),
      refs: z.array(node),
      omitted: z.object({ rows: z.number(), nodes: z.number() }),
      result: z.unknown(),
      text: z.string(),
      truncated: z.boolean(),
      ...capture.shape,
      original_path: z.string(),
      title: z.string(),
      running: z.boolean(),
      headed: z.boolean(),
      attached: z.boolean(),
      pid: z.number(),
      version: z.string(),
      tabs: z.array(z.object({ id: z.string(), url: z.string(), title: z.string(), current: z.boolean() })),
      schemaVersion: z.literal("observation-bundle-v1"),
      observationId: z.string(),
      capturedAt: z.string(),
      screenshot: z.string().nullable(),
      textSummary: z.string(),
      basis,
      stats: z.object({
        refCount: z.number(),
        boxCount: z.number(),
        textChars: z.number(),
        hasScreenshot: z.boolean(),
      }),
      snapshotId: z.string(),
      instruction: z.string(),
      candidates: z.array(actionCandidate),
      verdict: z.enum(["still_fails", "not_reproduced", "incomplete"]),
      steps: z.array(z.string()),
      steps_taken: z.number(),
      errors: effects.shape.errors,
    })
    .partial(),
  actions: BROWSER_ACTIONS,
});
