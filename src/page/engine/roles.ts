import { getRole } from "dom-accessibility-api";
import {
  boxOf,
  childrenOf,
  closest,
  isContent,
  isDisplayed,
  isElement,
  isTag,
  parentOf,
  shadowOf,
  styleOf,
} from "./dom.ts";
import { isEditingHost } from "./editors.ts";

const words = (list: string): Set<string> => new Set(list.split(" "));

export const FIELD_ROLES = words("textbox searchbox combobox spinbutton slider listbox");
export const TOGGLE_ROLES = words("checkbox radio switch menuitemcheckbox menuitemradio");
export const ROW_ROLES = words("row listitem article");
const CONTROL_ROLES = new Set([
  ...FIELD_ROLES,
  ...TOGGLE_ROLES,
  ...words("button link menuitem option tab treeitem clickable"),
]);
const INPUT_ROLES: Record<string, string> = { file: "button", color: "button", hidden: "" };
const TAG_ROLES: Record<string, string> = {
  canvas: "canvas",
  iframe: "iframe",
  frame: "iframe",
  video: "video",
};
export const NATIVE_CONTROLS = "a[href],button,input,select,textarea,summary";
const UNSPECIFIC_ROLES = words(" cell gridcell columnheader rowheader listitem row article img group");

const listening = new WeakSet<Element>();

/** Only the browser's debugger can tell that an element has a click listener. */
export function noteListener(element: Element): void {
  listening.add(element);
}

/** The element's ARIA role, or `clickable`, `canvas`, `iframe` or `video`; empty where it has none. */
export function roleOf(element: Element): string {
  const role = semanticRole(element);
  if (ROW_ROLES.has(role) || !UNSPECIFIC_ROLES.has(role)) return role;
  return looksClickable(element) ? "clickable" : role;
}

export function semanticRole(element: Element): string {
  const role = getRole(element);
  if (role === "image") return "img";
  if (role && role !== "presentation" && role !== "none" && role !== "application") return role;
  if (isTag(element, "input")) return INPUT_ROLES[element.type] ?? "textbox";
  if (isEditingHost(element)) return "textbox";
  return TAG_ROLES[element.localName] ?? "";
}

function looksClickable(element: Element): boolean {
  if (element === element.ownerDocument.body || (isTag(element, "label") && element.control)) return false;
  const { onclick, onmousedown, tabIndex, draggable } = element as HTMLElement;
  if ((draggable && element.hasAttribute("draggable")) || isLabelOfClickableDrawing(element)) return true;
  if (styleOf(element).cursor === "pointer") {
    const parent = parentOf(element);
    if (parent && styleOf(parent).cursor !== "pointer") return true;
  }
  const listens = listening.has(element) || onclick || onmousedown || element.hasAttribute("onclick");
  // A listener around controls serves those controls, as a framework's root does.
  if (!listens && !(tabIndex >= 0 && hasSubstance(element))) return false;
  return (
    ![element, shadowOf(element)].some((root) => root?.querySelector(NATIVE_CONTROLS)) &&
    !isContainer(element)
  );
}

/** A chart or a map often has one listener for all its parts, which only their texts name. */
export function isLabelOfClickableDrawing(element: Element): boolean {
  if (element.localName !== "text" || !element.textContent?.trim()) return false;
  const owner = closest(parentOf(element), (at) => isControlRole(roleOf(at)));
  if (!owner || roleOf(owner) !== "clickable") return false;
  return !owner.matches("svg g") || owner.querySelectorAll("text").length > 1;
}

/** Focus traps put empty stops of no size around a dialog. */
function hasSubstance(element: Element): boolean {
  const { width, height } = boxOf(element);
  return element.hasChildNodes() || (width > 1 && height > 1);
}

function isContainer(element: Element): boolean {
  return (
    element.querySelectorAll("*").length > 30 ||
    Object.keys(element).some((key) => /^__reactContainer/.test(key))
  );
}

export function isControlRole(role: string): boolean {
  return CONTROL_ROLES.has(role);
}

/** The control that a click on `element` would work. */
export function controlOf(element: Element | undefined): Element | undefined {
  const owner = closest(element, (at) => isControlRole(roleOf(at)) || (isTag(at, "label") && !!at.control));
  if (owner && isTag(owner, "label") && owner.control) return owner.control;
  // A span that only looks clickable is part of the button around it.
  const around = owner && roleOf(owner) === "clickable" && owner.closest("button,a[href],label");
  return around && around !== owner ? controlOf(around) : owner;
}

/** The text that is rendered inside it, with a line break around each block. It may overshoot `limit`. */
export function shownText(element: Element, limit: number): string {
  let text = "";
  for (const child of childrenOf(element)) {
    if (text.length > limit) break;
    if (child.nodeType === Node.TEXT_NODE) text += (child as Text).data.replace(/\s+/g, " ");
    if (!isElement(child) || !isContent(child) || isTag(child, "textarea") || !isDisplayed(child)) continue;
    const { display, visibility } = styleOf(child);
    if (visibility !== "visible") continue;
    const inner = isTag(child, "img") ? child.alt : shownText(child, limit - text.length);
    if (display === "table-cell") text += `${inner}\t`;
    else text += /^(?:inline|contents)/.test(display) && !isTag(child, "br") ? inner : `\n${inner}\n`;
  }
  return text;
}
