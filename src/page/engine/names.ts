import {
  childrenOf,
  closest,
  contains,
  isAriaHidden,
  isContent,
  isDisplayed,
  isElement,
  isTag,
  isVisible,
  labelsOf,
  matches,
  squash,
  styleOf,
} from "./dom.ts";
import { generatedText } from "./generated-text.ts";
import { FIELD_ROLES, semanticRole, shownText } from "./roles.ts";
import { isSecretField } from "./states.ts";

/** Accessible names, by the W3C's Accessible Name Computation 1.2 and its mappings for HTML and SVG. */

const MAX_NAME = 300;
/** Before white space is collapsed. */
const MAX_READ = 5000;
const NAMED_BY_CONTENT =
  /^(?:button|cell|checkbox|columnheader|gridcell|heading|link|menuitem\w*|option|radio|row|rowheader|switch|tab|tooltip|treeitem)$/;
const RANGES = /^(?:slider|spinbutton|progressbar|scrollbar|meter)$/;
/** These roles open from a control, and are no part of its name. */
const POPUPS = /^(?:menu|dialog|alertdialog)$/;
const WITHOUT_CONTENT = "input,textarea,select,img,iframe,video,audio,title,desc";
const CAPTIONS: Record<string, string | undefined> = { fieldset: "legend", table: "caption" };
const BUTTON_DEFAULTS: Record<string, string | undefined> = { submit: "Submit", reset: "Reset" };

interface Traversal {
  /** The element whose name is wanted. */
  root: Element;
  visited: Set<Element>;
  /** `aria-labelledby` is followed only once. */
  isReferenced?: boolean;
  /** A label that is hidden itself is read whole. */
  readsHidden?: boolean;
}

/** Without the glyphs of icon fonts, which nobody can read or type. What has no role is named by what it shows. */
export function nameOf(element: Element, role: string): string {
  const traversal = { root: element, visited: new Set([element]) };
  const name =
    readable(alternativeOf(element, traversal)) ||
    (FIELD_ROLES.has(role) &&
      readable(element.getAttribute("placeholder") ?? element.ariaPlaceholder ?? "")) ||
    (role === "clickable" &&
      (readable(contentOf(element, traversal)) || readable(shownText(element, MAX_NAME))));
  return (name || "").slice(0, MAX_NAME);
}

export function readable(text: string): string {
  return squash(text.replace(/\p{Co}/gu, ""));
}

function hasText(text: string | null | undefined): text is string {
  return Boolean(text?.trim());
}

/** The first source that has a text, in the standard's order. Only content runs on into its neighbours' words. */
function alternativeOf(element: Element, traversal: Traversal): string {
  const role = semanticRole(element);
  const isRoot = element === traversal.root;
  if (isTag(element, "slot")) return contentOf(element, traversal);
  const referenced = traversal.isReferenced ? "" : referencedText(element, traversal);
  if (hasText(referenced)) return ` ${referenced} `;
  const value = isRoot ? undefined : embeddedValue(element, role, traversal);
  if (value !== undefined) return ` ${value} `;
  const label = element.getAttribute("aria-label");
  if (hasText(label)) return ` ${label} `;
  const isPresentational = role === "" && matches(element, "[role=none],[role=presentation],img");
  const native = isPresentational ? "" : nativeText(element, traversal);
  if (hasText(native)) return ` ${native} `;
  const takesContent = !isRoot || traversal.isReferenced || NAMED_BY_CONTENT.test(role);
  const content = takesContent ? contentOf(element, traversal) : "";
  if (hasText(readable(content)) || isPresentational) return content;
  const tooltip = element.getAttribute("title");
  return hasText(tooltip) ? ` ${tooltip} ` : content;
}

function elementsNamedBy(element: Element, attribute: string): Element[] {
  const ids = element.getAttribute(attribute)?.match(/\S+/g) ?? [];
  return ids.flatMap((id) => (element.getRootNode() as Document).getElementById?.(id) ?? []);
}

function referencedText(element: Element, traversal: Traversal): string {
  const labels = element.ariaLabelledByElements ?? elementsNamedBy(element, "aria-labelledby");
  return labels.map((label) => labelText(label, { ...traversal, isReferenced: true })).join(" ");
}

function labelText(label: Element, traversal: Traversal): string {
  const { root, visited } = traversal;
  visited.add(label);
  // A dialog hides the rest of the page from screen readers, which must not rename what is there.
  const hider = closest(label, isAriaHidden);
  const isHidden = (hider !== undefined && !contains(hider, root)) || (!isVisible(label) && isVisible(root));
  return alternativeOf(label, { ...traversal, readsHidden: isHidden });
}

/** What a field adds to the label that it stands in. Nothing, for any other element. */
function embeddedValue(element: Element, role: string, traversal: Traversal): string | undefined {
  const isNative = matches(element, "input,textarea");
  const { value } = element as HTMLInputElement;
  if (isSecretField(element)) return "";
  if (RANGES.test(role))
    return (
      element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow") ?? String(value ?? "")
    );
  if (!/^(?:textbox|searchbox|combobox|listbox)$/.test(role)) return undefined;
  if (isNative) return value;
  if (isTag(element, "select")) return [...element.selectedOptions].map(({ label }) => label).join(" ");
  const chosen = [...element.querySelectorAll("[role=option][aria-selected=true]")];
  return chosen.length > 0 || role === "listbox"
    ? chosen.map((option) => alternativeOf(option, traversal)).join(" ")
    : contentOf(element, traversal);
}

function nativeText(element: Element, traversal: Traversal): string | null | undefined {
  const labels = labelsOf(element).filter((label) => !traversal.visited.has(label));
  const labelled = labels.map((label) => labelText(label, traversal)).join(" ");
  if (hasText(labelled)) return labelled;
  if (isTag(element, "input") && element.type === "image")
    return [element.alt, element.value, element.title].find(hasText);
  if (isTag(element, "input") && /^(?:button|submit|reset)$/.test(element.type))
    return element.getAttribute("value") ?? BUTTON_DEFAULTS[element.type];
  if (matches(element, "img,area")) return element.getAttribute("alt");
  if (matches(element, "option,optgroup")) return element.getAttribute("label");
  const isDrawn = "ownerSVGElement" in element;
  const tag = isDrawn ? "title" : CAPTIONS[element.localName];
  const caption = tag ? [...element.children].find(({ localName }) => localName === tag) : undefined;
  if (isDrawn) return caption?.textContent || element.getAttribute("xlink:title");
  return caption && labelText(caption, traversal);
}

function contentOf(element: Element, traversal: Traversal): string {
  if (matches(element, WITHOUT_CONTENT)) return "";
  const { root, visited, readsHidden } = traversal;
  const { visibility } = styleOf(element);
  // What is hidden together with the root, as in a closed menu, is named as if it were shown.
  const isShown = readsHidden || visibility === "visible" || styleOf(root).visibility !== "visible";
  const isClosed = isTag(element, "details") && !element.open && !readsHidden;
  const owned = elementsNamedBy(element, "aria-owns").filter(isDisplayed);
  let text = isShown ? generatedText(element, "::before") : "";
  for (const child of [...childrenOf(element), ...owned]) {
    if (text.length > MAX_READ) break;
    if (child.nodeType === Node.TEXT_NODE && isShown && !isClosed) text += (child as Text).data;
    if (!isElement(child) || (isClosed && !isTag(child, "summary"))) continue;
    text += visited.has(child) ? " " : childText(child, traversal);
  }
  return isShown ? text + generatedText(element, "::after") : text;
}

function childText(child: Element, traversal: Traversal): string {
  const { root, visited, readsHidden } = traversal;
  const { display, visibility } = styleOf(child);
  const isHidden = display === "none" || isAriaHidden(child);
  if (!isContent(child) || (isHidden && !readsHidden) || POPUPS.test(child.getAttribute("role") ?? ""))
    return "";
  visited.add(child);
  // A child of what is invisible may be visible again.
  const isInvisible = !readsHidden && visibility !== "visible" && styleOf(root).visibility === "visible";
  const text = isInvisible ? contentOf(child, traversal) : alternativeOf(child, traversal);
  return /^(?:inline|contents|ruby.*)$/.test(display) && !matches(child, "br,text") ? text : ` ${text} `;
}
