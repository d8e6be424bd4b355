import {
  boxOf,
  childrenOf,
  closest,
  isAriaHidden,
  isClippedAway,
  isContent,
  isDisplayed,
  isElement,
  isInView,
  isTag,
  isVisible,
  matches,
  squash,
  styleOf,
} from "./dom.ts";
import { isEditingHost } from "./editors.ts";
import {
  FIELD_ROLES,
  isControlRole,
  isLabelOfClickableDrawing,
  NATIVE_CONTROLS,
  ROW_ROLES,
  roleOf,
  shownText,
} from "./roles.ts";

/** One pass over what is rendered. It computes no names, which cost more than all the rest. */

export interface Entry {
  /** For text, the element that holds it. */
  element: Element;
  role: string;
  depth: number;
  /** The words of a text entry, or of a row. */
  text?: string;
}

export interface Walk {
  entries: Entry[];
  foldedRows: number;
}

const MAX_ENTRIES = 50_000;
const MAX_ROW_TEXT = 240;
const FOLD = { over: 50, keepFirst: 5 };
const GROUPS = new Set(
  "dialog alertdialog alert status navigation table grid menu tablist tree radiogroup".split(" "),
);
const LEAVES = new Set("canvas iframe video img progressbar".split(" "));
/** These roles may hold controls of their own, and their text is their name. */
const OPEN_CONTROLS = new Set("clickable link option treeitem tab menuitem heading".split(" "));

export function walk(root: Element, fold: boolean): Walk {
  const walker = new Walker(fold);
  walker.visit(root, 0, undefined);
  walker.flush(0);
  return walker;
}

class Walker implements Walk {
  readonly entries: Entry[] = [];
  foldedRows = 0;
  #run = "";
  #runHolder?: Element;

  constructor(private readonly fold: boolean) {}

  flush(depth: number): void {
    const text = squash(this.#run.replaceAll("\u200b", ""));
    if (text && this.#runHolder) this.entries.push({ element: this.#runHolder, role: "text", depth, text });
    this.#run = "";
  }

  /** `namer` is the element around it whose text is already told as a name. */
  visit(element: Element, depth: number, namer: Element | undefined): void {
    if (!isContent(element) || this.entries.length >= MAX_ENTRIES) return;
    if (!isDisplayed(element)) {
      if (isWorkedFromElsewhere(element)) this.#add(element, roleOf(element), depth);
      return;
    }
    const style = styleOf(element);
    if (isHiddenFromAll(element, style)) return;
    const { display, visibility } = style;
    const shown = visibility === "visible";
    const role = shown || isWorkedFromElsewhere(element) ? roleOf(element) : "";
    if (isListed(element, role, namer)) this.#visitListed(element, role, depth, namer);
    else {
      const inline = /^(?:inline|contents)/.test(display) && !isTag(element, "br");
      if (!inline) this.flush(depth);
      const labels = isTag(element, "label") && element.control !== null && !element.control.ariaLabel;
      this.#visitChildren(element, depth, labels ? element : namer, shown);
      if (!inline) this.flush(depth);
    }
  }

  #visitListed(element: Element, role: string, depth: number, namer: Element | undefined): void {
    this.#add(element, role, depth);
    const start = this.entries.length;
    const isGroup =
      GROUPS.has(role) || ROW_ROLES.has(role) || (role === "listbox" && !isTag(element, "select"));
    // A table's row may be a checkbox, and still have buttons.
    const holdsControls =
      isControlRole(role) && !FIELD_ROLES.has(role) && element.querySelector(NATIVE_CONTROLS) !== null;
    const isOpen =
      OPEN_CONTROLS.has(role) || holdsControls || (role === "combobox" && !isTag(element, "select"));
    if (isGroup || (isOpen && !isEditingHost(element))) {
      this.#visitChildren(element, depth + 1, isGroup ? namer : element, true);
      this.flush(depth + 1);
    }
    if (ROW_ROLES.has(role)) this.#closeRow(start);
    else if (role === "clickable") this.#dropWrapper(start);
    else if (isGroup && this.entries.length === start && !this.foldedRows) this.entries.pop();
  }

  #visitChildren(element: Element, depth: number, namer: Element | undefined, shown: boolean): void {
    const folds = this.fold && element.childElementCount > FOLD.over;
    const isClosed = isTag(element, "details") && !element.open;
    let alike = 0;
    for (const child of childrenOf(element)) {
      if (isElement(child)) {
        alike = folds && child.localName === child.previousElementSibling?.localName ? alike + 1 : 0;
        if (alike >= FOLD.keepFirst && isFoldable(child)) this.foldedRows++;
        else this.visit(child, depth, namer);
      } else if (child.nodeType === Node.TEXT_NODE && shown && !namer && !isClosed) {
        if (!this.#run.trim()) this.#runHolder = element;
        this.#run += (child as Text).data;
      }
    }
  }

  #add(element: Element, role: string, depth: number): void {
    this.flush(depth);
    this.entries.push({ element, role, depth });
  }

  /** What only looks clickable because one control fills it is not a second control. */
  #dropWrapper(start: number): void {
    const [{ element, depth }, inner] = [this.entries[start - 1] as Entry, this.entries[start]];
    if (!inner || this.entries.length > start + 1 || !isControlRole(inner.role)) return;
    const areaOf = (one: Element): number => boxOf(one).width * boxOf(one).height;
    if (areaOf(inner.element) > 0.8 * areaOf(element) && !shownText(element, 1).trim())
      this.entries.splice(start - 1, 2, { ...inner, depth });
  }

  /** A short row is one line with its controls under it. A long one, or a mere wrapper of one control, is only its content. */
  #closeRow(start: number): void {
    const inside = this.entries.splice(start);
    const row = this.entries.pop() as Entry;
    const text = inside.flatMap((entry) => entry.text ?? []).join(" | ");
    const isWorthALine = text !== "" || inside.length > 1;
    const isLine =
      isWorthALine && text.length <= MAX_ROW_TEXT && !inside.some(({ role }) => ROW_ROLES.has(role));
    if (isLine) this.entries.push({ ...row, text });
    for (const entry of inside) {
      if (!isLine) this.entries.push({ ...entry, depth: entry.depth - 1 });
      else if (entry.role !== "text") this.entries.push(entry);
    }
  }
}

/** From eyes and screen readers alike, as the native twin of a custom select is, or text that only holds a space. */
function isHiddenFromAll(element: Element, { opacity }: CSSStyleDeclaration): boolean {
  if (isAriaHidden(element)) return opacity === "0" || isClippedAway(element);
  return opacity === "0" && !isTag(element, "input") && closest(element, isAriaHidden) !== undefined;
}

function isFoldable(element: Element): boolean {
  const box = boxOf(element);
  return !isInView(element, box) && (box.height > 0 || element.getClientRects().length > 0);
}

function isListed(element: Element, role: string, namer: Element | undefined): boolean {
  if (role === "clickable") return !namer || isLabelOfClickableDrawing(element) || !hasTextOf(element, namer);
  if (role === "img") return !namer && matches(element, "[alt],[aria-label],[title]");
  return (
    isControlRole(role) || role === "heading" || GROUPS.has(role) || LEAVES.has(role) || ROW_ROLES.has(role)
  );
}

/**
 * An element with all of its control's text is only that control's inside. One with a part, like a card's
 * "Remove", is a control too.
 */
function hasTextOf(element: Element, outer: Element): boolean {
  const [own, all] = [element, outer].map((one) => squash(shownText(one, MAX_ROW_TEXT)));
  return own !== "" && own === all;
}

/** Styled checkboxes and file pickers hide the real input, and leave its label or a button. */
function isWorkedFromElsewhere(element: Element): boolean {
  if (!isTag(element, "input") || !/^(?:checkbox|radio|file)$/.test(element.type)) return false;
  const around = element.type === "file" ? [element.parentElement] : [];
  return [...(element.labels ?? []), ...around].some((other) => other !== null && isVisible(other));
}
