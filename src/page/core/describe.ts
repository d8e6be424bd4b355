import type { Control, ElementSummary } from "../../protocol/events.ts";
import { UI_TAG } from "../host.ts";

/** Cheap descriptions of elements. They are made while the user waits, so they never force a layout. */

const CONTROLS =
  'a[href],button,input,select,textarea,summary,[contenteditable],[role]:is([tabindex],[role$="button"],[role="link"],[role="tab"],[role="option"],[role^="menuitem"],[role="checkbox"],[role="radio"],[role="switch"])';
const ROLE_OF: Record<string, string> = {
  a: "link",
  textarea: "textbox",
  select: "combobox",
  summary: "button",
  button: "button",
};
const ROLE_OF_INPUT: Record<string, string> = {
  checkbox: "checkbox",
  radio: "radio",
  range: "slider",
  number: "spinbutton",
  search: "searchbox",
  button: "button",
  submit: "button",
  reset: "button",
  image: "button",
  file: "button",
};
const MAX_TEXT_NODES = 40;

export function isOwnUi(node: unknown): boolean {
  return node instanceof Element && node.localName === UI_TAG;
}

/** The start of an element's text, without reading all of a large one. */
function textOf(element: Element | null | undefined, max: number): string {
  if (!element) return "";
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let text = "";
  let parent: Element | null = null;
  for (let seen = 0; seen < MAX_TEXT_NODES && text.length < max && walker.nextNode(); seen++) {
    const { parentElement, nodeValue } = walker.currentNode;
    if (parentElement?.closest('script,style,textarea,select,[aria-hidden="true"]')) continue;
    text += (parentElement === parent ? "" : " ") + nodeValue?.slice(0, 4 * max);
    parent = parentElement;
  }
  return text.replace(/\s+/g, " ").trim().slice(0, max);
}

function idOf(element: Element): string {
  // On a form, the `id` property may be one of its fields.
  return element.getAttribute("id") ?? "";
}

function selectorOf(element: Element, depth: number): string {
  if (idOf(element)) return `#${CSS.escape(idOf(element))}`;
  const { localName, parentElement, classList } = element;
  let step = localName + (classList[0] ? `.${CSS.escape(classList[0])}` : "");
  if (depth === 0 || !parentElement || localName === "body") return step;
  if (parentElement.childElementCount > 1)
    step += `:nth-child(${[...parentElement.children].indexOf(element) + 1})`;
  return `${selectorOf(parentElement, depth - 1)} > ${step}`;
}

/** `depth` is how many ancestors the selector may go through. */
export function summarize(element: Element, depth: number): ElementSummary {
  return {
    selector: selectorOf(element, depth),
    tag: element.localName,
    id: idOf(element) || undefined,
    classes: [...element.classList].slice(0, 5),
    text: textOf(element, 80),
  };
}

export function controlAround(target: Element): Control | undefined {
  const element = target.closest(CONTROLS) ?? target.closest("label")?.control;
  if (!element) return undefined;
  const attribute = (name: string): string | undefined => element.getAttribute(name)?.trim() || undefined;
  const { type, labels, value } = element as Partial<HTMLInputElement>;
  const isInput = element.localName === "input";
  const role =
    attribute("role") ?? (isInput ? ROLE_OF_INPUT[type ?? ""] : ROLE_OF[element.localName]) ?? "textbox";
  const labelledBy = attribute("aria-labelledby")
    ?.split(/\s+/)
    .map((id) => textOf(document.getElementById(id), 100));
  const content = /box$|slider|spinbutton/.test(role) && role !== "checkbox" ? "" : textOf(element, 100);
  const name =
    labelledBy?.join(" ").trim() ||
    attribute("aria-label") ||
    textOf(labels?.[0], 100) ||
    (isInput && role === "button" && type !== "file" ? value : content) ||
    attribute("alt") ||
    element.querySelector("[alt]")?.getAttribute("alt") ||
    attribute("title") ||
    attribute("placeholder");
  return {
    role,
    name: name ?? "",
    selector: selectorOf(element, 5),
    row: textOf(element.closest('tr,li,article,[role="row"],[role="listitem"]'), 200) || undefined,
    field: attribute("name"),
    type: isInput ? type : undefined,
  };
}
