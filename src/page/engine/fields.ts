import type { FieldPlan, TypedText } from "../../core/tabs/page-engine.ts";
import { activeElement, ancestry, contains, isTag, nextFrame, squash } from "./dom.ts";
import { codeSurfaceOf, drawnLines, editorText, isTextInput, takesText } from "./editors.ts";
import { unfit } from "./objection.ts";
import { isSecretField } from "./states.ts";

/** Inputs whose parts are typed in the order of the browser's locale, so their value is set instead. */
const FORMATS: Record<string, string> = {
  date: "2030-01-31",
  time: "14:30",
  "datetime-local": "2030-01-31T14:30",
  month: "2030-01",
  week: "2030-W05",
  color: "#336699",
  range: "a number on its scale",
};
const MAX_SHOWN = 2000;
/** An editor draws at least this many lines before it leaves out those that are not in view. */
const MIN_DRAWN_LINES = 4;

/** What each field held before it was typed into. */
const before = new WeakMap<Element, string>();

export function focus(element: Element): void {
  if (element === element.ownerDocument.body) element.ownerDocument.defaultView?.focus();
  (element as HTMLElement).focus?.({ preventScroll: true });
  if (!contains(element, activeElement(element.ownerDocument))) throw unfit("does not take the focus");
}

/** Objects to a field that cannot take `text`, and remembers what it holds. */
export function planTyping(element: Element, text: string, append: boolean): FieldPlan {
  if (!takesText(element)) throw unfit("is not a text field; use click, select, check or upload");
  const field = element as HTMLInputElement;
  if (field.readOnly || element.ariaReadOnly === "true") throw unfit("is read-only");
  if (field.type === "number" && Number.isNaN(Number(append ? field.value + text : text)))
    throw unfit("takes only a number");
  const format = isTag(element, "input") && FORMATS[field.type];
  if (format) {
    if (append) throw unfit("takes a whole value; leave append out");
    const trial = field.cloneNode() as HTMLInputElement;
    trial.value = text;
    if (trial.value.toLowerCase() !== text.toLowerCase()) throw unfit(`takes a value like ${format}`);
  }
  before.set(element, textOf(element));
  const kind = format
    ? "picker"
    : codeSurfaceOf(element)
      ? "hidden"
      : isTextInput(element)
        ? "input"
        : "rich";
  return {
    kind,
    isCode: kind === "hidden" || drawnLines(element).length > 0,
    isMac: /Mac|iP/.test(navigator.platform),
  };
}

/** Focuses a field, and selects its content or puts the caret after it. */
export async function selectContent(element: Element, append: boolean): Promise<void> {
  const { ownerDocument: document } = element;
  const hadFocus = contains(element, activeElement(document));
  focus(element);
  if (codeSurfaceOf(element)) return;
  const place = (): void => {
    if (isTextInput(element)) return void (append ? placeCaretAtEnd(element) : element.select());
    const selection = document.getSelection();
    selection?.selectAllChildren(element);
    if (append) selection?.collapse(...endOf(element));
    // An editor takes over the selection when it hears of it, which a tab in the background may delay.
    document.dispatchEvent(new Event("selectionchange"));
  };
  place();
  // A mask or an editor moves the caret a moment after it gets the focus.
  if (hadFocus || (isTextInput(element) && element.value === "")) return;
  await nextFrame(document);
  if (contains(element, activeElement(document))) place();
}

function placeCaretAtEnd(field: HTMLInputElement): void {
  const { value, selectionStart } = field;
  if (selectionStart !== null) field.setSelectionRange(value.length, value.length);
  // An email or number field has no selection to set, but a new value puts the caret at its end.
  else for (const step of ["", value]) Reflect.set(Object.getPrototypeOf(field), "value", step, field);
}

function endOf(editor: Element): [Node, number] {
  let last: Node = editor;
  while (
    last.lastChild &&
    (last.lastChild as Element).localName !== "br" &&
    (last.lastChild as HTMLElement).isContentEditable !== false
  )
    last = last.lastChild;
  if (last.nodeType === Node.TEXT_NODE) return [last, (last as Text).length];
  return [last, last.childNodes.length - Number((last.lastChild as Element | null)?.localName === "br")];
}

/** React wraps `value` on the element itself, and ignores an event for a value that it saw being set. */
export function setValue(field: HTMLInputElement, value: string): void {
  Reflect.set(Object.getPrototypeOf(field), "value", value, field);
  announce(field);
}

export function announce(field: Element): void {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/** An editor takes what is pasted as it is, without closing its brackets or indenting it. False if none took it. */
export function paste(field: Element, text: string): boolean {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  // Firefox takes the text from `data`, and the others from `clipboardData`.
  const init = {
    bubbles: true,
    cancelable: true,
    composed: true,
    clipboardData,
    dataType: "text/plain",
    data: text,
  };
  return !field.dispatchEvent(new ClipboardEvent("paste", init));
}

function textOf(field: Element): string {
  return isTextInput(field) && !codeSurfaceOf(field) ? field.value : editorText(field);
}

/** How what a field holds now compares with what typing `text` should have left in it. */
export function readTyped(field: Element, text: string, append: boolean): TypedText {
  const [was, now] = [before.get(field) ?? "", textOf(field)];
  const wanted = (append ? was : "") + text.replace(/\r\n?/g, "\n");
  const value = isSecretField(field) ? undefined : now.slice(0, MAX_SHOWN);
  const isPlain = isTextInput(field) && !codeSurfaceOf(field);
  const outcome = isPlain ? compareValue(field, wanted) : compareLines(field, was, now, wanted);
  return { outcome: outcome === "different" && now.trim() === was.trim() ? "unchanged" : outcome, value };
}

export function isCaretAstray(field: Element): boolean {
  return isTextInput(field) && (field.selectionStart ?? field.value.length) !== field.value.length;
}

function compareValue(field: HTMLInputElement, wanted: string): TypedText["outcome"] {
  const { value, type } = field;
  if (value === wanted || (type in FORMATS && value.toLowerCase() === wanted.toLowerCase())) return "exact";
  if (isSpreadOverBoxes(field, wanted)) return "exact";
  return isFormatted(value, wanted) ? "formatted" : "different";
}

/** Whether only a mask's separators, the case, or the decimals of a number tell the two apart. */
export function isFormatted(value: string, wanted: string): boolean {
  const amount = (text: string): number => Number(text.replace(/[^\d.-]/g, ""));
  // In an amount, the point and the sign are no separators.
  if (/^-?\d*\.\d+$|^-\d+$/.test(wanted) || /^\D*[\d,]+\.\d\d?\D*$/.test(value))
    return /\d/.test(value) && /^[-\d.,]+$/.test(wanted) && amount(value) === amount(wanted);
  const signs = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  return signs(value) === signs(wanted) && (signs(wanted) !== "" || wanted.trim() === "");
}

/** A one-time code has a box for each digit. */
function isSpreadOverBoxes(field: HTMLInputElement, wanted: string): boolean {
  if (activeElement(field.ownerDocument) === field) return false;
  return [...ancestry(field)].slice(1, 4).some((around) => {
    const boxes = [...around.querySelectorAll("input")];
    const values = boxes.slice(boxes.indexOf(field)).map(({ value }) => value);
    return values.some((_, at) => at > 0 && values.slice(0, at + 1).join("") === wanted);
  });
}

function compareLines(field: Element, was: string, now: string, wanted: string): TypedText["outcome"] {
  const surface = codeSurfaceOf(field);
  const lines = drawnLines(surface ?? field);
  const signs = (text: string): string => text.replace(/\s+/g, "");
  // A paragraph ends in one line break or two, and a long line may be drawn as several.
  if (lines.length > 0 ? now.trimEnd() === wanted.trimEnd() : squash(now) === squash(wanted)) return "exact";
  if (signs(now) === signs(wanted)) return lines.length > 0 && surface ? "exact" : "formatted";
  const isPartlyDrawn = lines.length >= MIN_DRAWN_LINES && was !== now;
  const ending = signs(wanted).slice(-signs(now).length);
  if (
    isPartlyDrawn &&
    (signs(wanted).includes(signs(now)) ||
      (signs(now).endsWith(ending) && was.split("\n").length >= MIN_DRAWN_LINES && wanted.startsWith(was)))
  )
    return "partly-read";
  // An editor that agnt does not know may draw line numbers too.
  const words = (text: string): string => signs(text.replace(/^\d+$/gm, ""));
  return surface && lines.length === 0 && words(now) === words(wanted) ? "exact" : "different";
}
