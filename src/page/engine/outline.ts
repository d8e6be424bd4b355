import type { Locator, Outline, OutlineNode, OutlineRequest } from "../../core/tabs/page-engine.ts";
import { isCoveredBy, reach } from "./aim.ts";
import { boxOf, isInView, isTag, isVisible, labelsOf, matches, parentOf, queryAll, squash } from "./dom.ts";
import type { Handles } from "./handles.ts";
import { hintOf, unspokenText } from "./hints.ts";
import { nameOf, readable } from "./names.ts";
import { unfit } from "./objection.ts";
import { piecesOf, rowText } from "./pieces.ts";
import { isControlRole, ROW_ROLES, roleOf } from "./roles.ts";
import { surroundingsOf } from "./rows.ts";
import { cluesOf, fieldValue } from "./states.ts";
import { type Entry, walk } from "./walk.ts";

const MAX_TEXT = 300;
const MAX_OPTIONS = { inPage: 12, asRoot: 300 };
const WORTH_FOLDING = 80;
const ALWAYS_INTERACTIVE = new Set(["canvas", "iframe", "dialog", "alertdialog"]);

export function outline(root: Element, handles: Handles, request: OutlineRequest): Outline {
  let walked = walk(root, request.fold);
  if (walked.foldedRows > 0 && walked.foldedRows < WORTH_FOLDING) walked = walk(root, false);
  let entries = request.find ? matching(walked.entries, request.find) : walked.entries;
  if (request.interactive)
    entries = entries.filter(({ role }) => isControlRole(role) || ALWAYS_INTERACTIVE.has(role));
  const placed = entries.map((entry) => ({ entry, inView: isInView(standIn(entry.element)) }));
  const byPriority = placed.toSorted((a, b) => Number(b.inView) - Number(a.inView));
  const chosen = new Set(byPriority.slice(0, request.limit));
  const nodes = placed
    .filter((item) => chosen.has(item))
    .map(({ entry, inView }) => toNode(entry, inView, handles, request));
  return { nodes, omitted: { nodes: placed.length - nodes.length, rows: walked.foldedRows } };
}

function standIn(element: Element): Element {
  if (boxOf(element).height > 0 || element.getClientRects().length > 0) return element;
  return labelsOf(element)[0] ?? parentOf(element) ?? element;
}

function toNode(entry: Entry, inView: boolean, handles: Handles, request: OutlineRequest): OutlineNode {
  const { element, role, depth, text } = entry;
  const control = isControlRole(role);
  if (role === "text")
    return { role, name: excerpt(text ?? "", request.find), states: [], depth, inView, control };
  const described = handles.describe(element);
  const reached = control && inView ? reach(element, role === "listbox") : undefined;
  const isCovered = reached?.cover !== undefined && isCoveredBy(element, reached.cover);
  if (isCovered) described.states.push("covered");
  // A pane may have scrolled it out of sight, though its box is in the viewport.
  const isSeen = reached ? Boolean(reached.point ?? reached.cover) : inView;
  const box = request.boxes ? boxOf(standIn(element)) : undefined;
  const clues = request.clues ? cluesOf(element) : undefined;
  const isRoot = request.root !== undefined && handles.peek(request.root)?.element === element;
  const options = optionsOf(element, request.find, isRoot ? MAX_OPTIONS.asRoot : MAX_OPTIONS.inPage);
  return { ...described, name: text ?? described.name, depth, inView: isSeen, control, box, clues, options };
}

/** The browser draws these outside the page, so they are never nodes of their own. */
function optionLabels(element: Element): string[] {
  const list = isTag(element, "select") ? element : isTag(element, "input") ? element.list : null;
  return [...(list?.options ?? [])]
    .filter((option) => !option.hidden && !matches(option, ":disabled"))
    .map(({ label, value }) => squash(list === element ? label : value))
    .filter(Boolean);
}

function optionsOf(element: Element, wanted: string | undefined, limit: number): OutlineNode["options"] {
  const all = optionLabels(element);
  const found = wanted ? all.filter((label) => plain(label).includes(plain(wanted))) : [];
  const labels = (found.length > 0 ? found : all).slice(0, limit).map((label) => label.slice(0, MAX_TEXT));
  return all.length > 0 ? { labels, more: all.length - labels.length } : undefined;
}

function plain(text: string): string {
  return squash(text.replaceAll("|", " ")).toLowerCase();
}

/** The start of a long text, or the part of it that was looked for. */
function excerpt(text: string, wanted: string = ""): string {
  const start = Math.max(0, text.toLowerCase().indexOf(wanted.toLowerCase()) - MAX_TEXT / 2);
  return (start > 0 ? "…" : "") + text.slice(start, start + MAX_TEXT + 1);
}

/** The entries that show `wanted`. A match in a row brings the whole row. Frames stay, to be searched in turn. */
function matching(entries: Entry[], wanted: string): Entry[] {
  const needle = plain(wanted);
  const shows = ({ element, role, text }: Entry): boolean => {
    if (text !== undefined) return plain(text).includes(needle);
    const name = plainLabel(element) ?? nameOf(element, role);
    const label = name || (isControlRole(role) && hintOf(element, role)) || "";
    return [`${label} ${fieldValue(element) ?? ""}`, ...optionLabels(element)].some((one) =>
      plain(one).includes(needle),
    );
  };
  const found: Entry[] = [];
  for (let at = 0; at < entries.length; ) {
    const first = entries[at] as Entry;
    let end = at + 1;
    if (ROW_ROLES.has(first.role)) while ((entries[end]?.depth ?? -1) > first.depth) end++;
    const group = entries.slice(at, end);
    if (first.role === "iframe" || group.some(shows)) {
      found.push(...group.map((entry) => ({ ...entry, depth: entry.depth - first.depth })));
    }
    at = end;
  }
  return found;
}

/** The words of a link or button that has nothing else to be named by. Working out a name in full is slow. */
function plainLabel(element: Element): string | undefined {
  const isPlain =
    element.childElementCount === 0 &&
    matches(element, ":is(a,button):not([aria-label],[aria-labelledby],[id],label *)");
  return (isPlain && readable(element.textContent ?? "").toLowerCase()) || undefined;
}

/** A name must match whole, so that "Save" never finds "Save draft". */
export function locate(document: Document, { selector, role, name, hint, row, visible }: Locator): Element[] {
  const wanted = name === undefined ? undefined : readable(name).toLowerCase();
  const listed = (): Element[] =>
    walk(document.documentElement, false).entries.flatMap((entry) =>
      entry.role === "text" ? [] : entry.element,
    );
  const found = (selector === undefined ? listed() : select(document, selector)).filter((element) => {
    const its = roleOf(element);
    if (role !== undefined && its !== role) return false;
    if (wanted !== undefined && (ROW_ROLES.has(its) || !wanted.includes(plainLabel(element) ?? "")))
      return false;
    if (row !== undefined && !isInRow(element, row)) return false;
    if (hint !== undefined && (nameOf(element, its) !== "" || hintOf(element, its) !== hint)) return false;
    if (wanted === undefined) return true;
    const shown =
      nameOf(element, its) || (wanted !== "" && isControlRole(its) && unspokenText(element)) || "";
    return shown.toLowerCase() === wanted;
  });
  const shown = found.filter(isVisible);
  return shown.length > 0 || visible ? shown : found;
}

/** `phrase` may be taken from the row as a snapshot shows it, or from its whole text, buttons included. */
function isInRow(element: Element, phrase: string): boolean {
  const { row, flat, pieces } = surroundingsOf(element);
  const whole = (row && !flat ? piecesOf(row) : pieces).filter(({ kind }) => kind !== "value");
  return [rowText(pieces), whole.map(({ text }) => text).join(" ")].some((text) => mentions(text, phrase));
}

/** Whole words only: order 104 is not order 1042. */
export function mentions(text: string, phrase: string): boolean {
  const words = (of: string): string =>
    ` ${
      of
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu)
        ?.join(" ") ?? ""
    } `;
  return words(text).includes(words(phrase));
}

function select(document: Document, selector: string): Element[] {
  try {
    return queryAll(document, selector);
  } catch {
    throw unfit("is not a valid CSS selector");
  }
}
