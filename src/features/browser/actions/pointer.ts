import { z } from "zod";
import type { Modifier, Point } from "../../../core/tabs/page-engine.ts";
import type { Target } from "../../../core/tabs/tab.ts";
import type { ClickKind, Step } from "../../../core/timeline/kinds/step.ts";
import { UsageFailure } from "../../../lib/failure.ts";
import { parseModifiers } from "../chromium/keys.ts";
import type { ManagedTab } from "../chromium/managed-tab.ts";
import type { TabContext } from "../context.ts";
import { formatNode } from "../refs.ts";
import { Refusal } from "../refusal.ts";
import { point } from "../schemas.ts";
import { checkFreshness, sight } from "../seeing/freshness.ts";
import { expecting, stepReply } from "../steps/reply.ts";
import { acceptVerdict, actOn, type StepResult, stepTarget, takeStep } from "../steps/take-step.ts";
import { aim, aimClick, type TargetQuery } from "../targets.ts";
import { type Action, defineAction } from "./action.ts";
import { dragAction } from "./drag.ts";
import { at, double, element, flag, inTab, stepOutput, words } from "./parameters.ts";
import { scrollAction } from "./scroll.ts";

/** The side of the square around a point that must still look as it did in the capture. */
const COMPARED_SIDE = 24;
const PRESS = ["pointerdown", "mousedown", "pointerup", "mouseup"];
const CLICKS: Record<ClickKind, { verb: string; expects: string[] }> = {
  click: { verb: "Clicked", expects: ["click", ...PRESS] },
  double: { verb: "Double-clicked", expects: ["dblclick", "click", ...PRESS] },
  right: { verb: "Right-clicked", expects: ["contextmenu", ...PRESS] },
};

export const POINTER_ACTIONS: Action[] = [
  defineAction({
    name: "click",
    summary: "Click an element, and tell what that caused",
    example: "agnt browser click e7",
    input: {
      double,
      right: flag("Click with the right button"),
      modifiers: z
        .array(z.string().max(20))
        .max(4)
        .optional()
        .describe("Keys to hold down: Alt, Control, Meta, Shift"),
      at,
      expect_text: words("Text that the page must show afterwards").optional(),
      ...element,
    },
    positional: ["ref"],
    hints: {
      tab: "t2, or page-1: the user's own tab",
      row: "text of the element's row",
      expect_text: "must show afterwards",
      timeout: "like 5s",
    },
    unlisted: ["modifiers", "at"],
    output: stepOutput,
    needs: "tab",
    async run(context, input) {
      if (input.double && input.right)
        throw new UsageFailure("browser click takes double or right, not both.");
      const how = input.double ? "double" : input.right ? "right" : "click";
      const options = {
        at: input.at,
        modifiers: input.modifiers?.length ? parseModifiers(input.modifiers) : undefined,
      };
      return stepReply(
        context,
        await expecting(context, input.expect_text, () => click(context, input, how, options)),
      );
    },
  }),
  defineAction({
    name: "hover",
    summary: "Move the pointer over an element",
    example: "agnt browser hover e4",
    input: { at, ...element },
    positional: ["ref"],
    needs: "tab",
    run: async (context, input) => stepReply(context, await hover(context, input, input.at)),
  }),
  dragAction,
  scrollAction,
  defineAction({
    name: "mouse_click",
    summary: "Click at viewport coordinates, unverified",
    example: "agnt browser mouse-click 120 48",
    input: {
      x: z.number().describe("CSS pixels from the viewport's left edge"),
      y: z.number().describe("CSS pixels from the viewport's top edge"),
      double,
      capture_id: words(
        "The capture that the point was read from; the click is refused if that place has changed",
        100,
      ).optional(),
      ...inTab,
    },
    positional: ["x", "y"],
    needs: "managed-tab",
    output: { point },
    run: async (context, { x, y, double, capture_id }) => {
      const clicked = await mouseClick(context, { x, y }, double ? "double" : "click", capture_id);
      const reply = await stepReply(context, clicked);
      return { ...reply, data: { ...reply.data, point: { x, y } } };
    },
  }),
];

export interface ClickOptions {
  modifiers?: Modifier[];
  /** From the element's top left corner. */
  at?: Point;
  /** Called with the point once nothing speaks against the click any more. */
  ready?(point: Point): void;
}

export function click(
  context: TabContext,
  query: TargetQuery,
  how: ClickKind,
  { modifiers, at, ready }: ClickOptions = {},
): Promise<StepResult> {
  const { verb, expects } = CLICKS[how];
  return actOn(
    context,
    query,
    verb,
    async (target, { attempt, begin, note }) => {
      const aimed = await aimClick(context, target, attempt, at);
      const start = (): Promise<void> => {
        ready?.(aimed.point);
        return begin({ kind: "click", target: stepTarget(target), how, modifiers, at });
      };
      note(`${at ? ` at (${at.x}, ${at.y})` : ""}${modifiers ? ` with ${modifiers.join("+")}` : ""}`);
      note(acceptVerdict(await context.tab.input.click(aimed, how, start, modifiers), aimed, context));
    },
    { expects },
  );
}

/** The step for a click that was aimed at a place. */
export function pointClick(how: ClickKind, control?: Target): Step {
  return control
    ? { kind: "click", target: stepTarget(control), how }
    : { kind: "unrepeatable", what: "click", reason: "it went to a point, not to an element" };
}

export function hover(context: TabContext, query: TargetQuery, at?: Point): Promise<StepResult> {
  return actOn(context, query, "Hovering over", async (target, { attempt, begin, note }) => {
    const aimed = await aim(target, attempt, false, { at });
    await begin({ kind: "hover", target: stepTarget(target), at });
    await context.tab.input.hover(aimed);
    if (context.tab.synthetic) note("; the page's scripts were told, but CSS :hover needs a real pointer");
  });
}

/** Clicks whatever is at `point`, and says what that was. */
async function mouseClick(
  context: TabContext<ManagedTab>,
  point: Point,
  how: ClickKind,
  captureId?: string,
): Promise<StepResult> {
  const { tab, workspace } = context;
  const { x, y } = point;
  let found: { summary: string; ref?: string } = { summary: "" };
  const effects = await takeStep(
    context,
    async (begin) => {
      const observation = captureId === undefined ? undefined : workspace.observations.find(captureId);
      const { viewport } = await (await tab.top()).call("state");
      for (const area of [{ x: 0, y: 0, ...viewport }, ...(observation ? [observation.capture.clip] : [])]) {
        if (x >= area.x && y >= area.y && x < area.x + area.width && y < area.y + area.height) continue;
        const bounds = `x ${area.x}–${area.x + area.width}, y ${area.y}–${area.y + area.height}`;
        throw new Refusal(
          "COMPUTER_OUT_OF_BOUNDS",
          `(${x}, ${y}) is outside ${bounds}. Give CSS pixels of the viewport.`,
        );
      }
      const around = {
        x: x - COMPARED_SIDE / 2,
        y: y - COMPARED_SIDE / 2,
        width: COMPARED_SIDE,
        height: COMPARED_SIDE,
      };
      const { hit, control } = await (observation
        ? checkFreshness(context, observation, around, point)
        : sight(context, point));
      const ref = control && workspace.refs.name(control);
      const what = control
        ? `${workspace.refs.label(control)}; click ${ref} would have been checked`
        : formatNode(hit);
      found = { ref, summary: `Unverified click at (${x}, ${y}) hit ${what}` };
      await tab.input.move(point);
      await begin(pointClick(how, control), control ?? hit);
      if (observation) observation.spent = true;
      await tab.input.clickAt(point, how);
    },
    { expects: CLICKS[how].expects },
  );
  return { ...found, effects };
}
