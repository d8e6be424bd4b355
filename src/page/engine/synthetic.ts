import type { Point } from "../../protocol/page-engine.ts";
import { closest, elementAt, isTag } from "./dom.ts";
import { beginTyping, setValue } from "./fields.ts";

/** Input for the user's own tab, where only a script can act. Each check is made in the task of its event. */

const BUBBLING = { bubbles: true, cancelable: true, composed: true };

/** `verify` throws when being pressed has made the target another thing. */
export function syntheticClick(
  target: Element,
  point: Point,
  gesture: "click" | "double" | "right",
  verify: () => void,
): void {
  const hit = elementAt(target.ownerDocument, point) ?? target;
  const button = gesture === "right" ? 2 : 0;
  const fire = (type: string, detail: number): boolean => {
    const buttons = type.endsWith("down") ? button || 1 : 0;
    const view = target.ownerDocument.defaultView;
    const init = { ...BUBBLING, view, clientX: point.x, clientY: point.y, button, buttons, detail };
    const pointer = { ...init, pointerId: 1, pointerType: "mouse", isPrimary: true };
    return hit.dispatchEvent(
      type.startsWith("pointer") ? new PointerEvent(type, pointer) : new MouseEvent(type, init),
    );
  };
  for (const type of ["pointerover", "mouseover", "pointermove", "mousemove"]) fire(type, 0);
  for (const count of gesture === "double" ? [1, 2] : [1]) {
    verify();
    fire("pointerdown", count);
    if (fire("mousedown", count))
      (closest(hit, (at) => (at as HTMLElement).tabIndex >= 0) as HTMLElement)?.focus();
    fire("pointerup", count);
    fire("mouseup", count);
    verify();
    fire(gesture === "right" ? "contextmenu" : "click", count);
  }
  if (gesture === "double") fire("dblclick", 2);
}

export function syntheticType(field: Element, text: string, submit: boolean): void {
  const input = field as HTMLInputElement;
  // The editing command gives the events of real typing, but does nothing in a window without the focus.
  if (
    beginTyping(field, text) &&
    !field.ownerDocument.execCommand(text ? "insertText" : "delete", false, text)
  ) {
    if ("value" in field) setValue(input, text);
  }
  if (!submit) return;
  const enter = { ...BUBBLING, key: "Enter", code: "Enter", keyCode: 13, which: 13 };
  const unhandled = ["keydown", "keypress"].every((type) =>
    field.dispatchEvent(new KeyboardEvent(type, enter)),
  );
  field.dispatchEvent(new KeyboardEvent("keyup", enter));
  if (!unhandled || !isTag(field, "input") || !input.form) return;
  const submitter = [...input.form.elements].find((other) => (other as HTMLInputElement).type === "submit");
  if (submitter) (submitter as HTMLElement).click();
  else input.form.requestSubmit();
}
