import { expect, test } from "bun:test";
import { planSteps } from "../../../src/browser/acting/replay-plan.ts";

const event = (event_type: string, tag: string, role?: string, name = "", more = {}) =>
  ({
    event_type,
    target: { selector: tag, tag },
    control: role && { role, name, selector: `#${role}` },
    position: { x: 5, y: 5 },
    ...more,
  }) as never;
const plan = (...events: never[]) =>
  planSteps(events).map(({ label, obstacle }) => [label, obstacle].filter(Boolean).join(": "));

test("the events of one gesture are one step", () => {
  const checkbox = ["checkbox", "Gift"] as const;
  expect(
    plan(
      event("click", "label", ...checkbox),
      event("click", "input", ...checkbox),
      event("input", "input", ...checkbox),
    ),
  ).toEqual(['click checkbox "Gift"']);
  expect(
    plan(...["click", "click", "dblclick"].map((type) => event(type, "button", "button", "Row"))),
  ).toEqual(['double-click button "Row"']);
  expect(
    plan(event("click", "select", "combobox", "Size"), event("input", "select", "combobox", "Size")),
  ).toEqual(['select in combobox "Size"']);
  expect(
    plan(event("click", "button", "button", "Add"), event("click", "button", "button", "Add")),
  ).toHaveLength(2);
});

test("Enter is as destructive as the button that it clicks", () => {
  const enter = event("keydown", "input", "textbox", "Amount", { key: "Enter" });
  const echo = (name: string) => event("click", "button", "button", name, { position: { x: 0, y: 0 } });
  expect(plan(enter, echo("Check"))).toEqual(['press Enter in textbox "Amount"']);
  expect(plan(enter, echo("Pay now"))).toEqual(['press Enter in textbox "Amount": it looks destructive']);
});

test("a click in a canvas cannot be repeated", () => {
  expect(plan(event("click", "canvas"))).toEqual(['click canvas "": it went to a point, not to an element']);
});
