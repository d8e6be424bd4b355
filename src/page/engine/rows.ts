import { ancestry, isElement, matches, parentOf } from "./dom.ts";
import { surfaceOf } from "./editors.ts";
import {
  type Companions,
  captionOf,
  columnHeadOf,
  companionsOf,
  groupHeadingOf,
  hasLineLikeIts,
  isLarge,
} from "./layout-rows.ts";
import { type Lookalikes, lookalikesOf } from "./lookalikes.ts";
import { memo } from "./memo.ts";
import { hasIdentifier } from "./numbers.ts";
import { firstTexts, isNaming, MAX_PIECE, MAX_PIECES, type Piece, piecesIn, piecesOf } from "./pieces.ts";
import { FIELD_ROLES, isControlRole, ROW_ROLES, roleOf } from "./roles.ts";

/** Frameworks reuse a node for other data, so an element is known by the row around it too. */

const ROW = "tr,li,article,[role=row],[role=listitem],[role=article],[role=treeitem],[role=option]";
const CELL = "td,th,[role=row] > :is([role=cell],[role=gridcell])";
const NAMED_ROW = "[data-id],[data-key],[data-index]";
const ROW_CLASS = /(?:^|[\s_-])(?:row|item|card|entry)(?:$|[\s_])/i;
export const DIALOG = "dialog,[role=dialog],[role=alertdialog]";
const NEVER_A_ROW = "html,body,main,nav,header,footer,td,th,tbody,thead,table,ul,ol,label,slot";
/** How many wrappers without words may lie between a control and its caption. */
const MAX_WRAPPERS = 4;

export interface Surroundings {
  /** The element whose pieces these are; for a row that has none, the one with its first words. */
  row?: Element;
  /** Whether the row is known by its layout, and not only by an element around it. */
  flat?: boolean;
  pieces: Piece[];
  /** The first words of each row, group or dialog further out, and words that may be the row's or its neighbour's. */
  outer: string[];
  /** Only for a control that is in no row and has no lookalike. Of the words near it, only these say what it is for. */
  title?: Piece[];
}

export const surroundingsOf: (element: Element) => Surroundings = memo((control) => {
  const element = valueBoxOf(control);
  const role = roleOf(control);
  const isRowItself = ROW_ROLES.has(role);
  const lookalikes = isControlRole(role) ? lookalikesOf(control) : undefined;
  const found: Surroundings = { pieces: [], outer: [] };
  const isNamed = (): boolean => found.pieces.some(isNaming);
  let column: Piece[] = [];
  const wrappers: Element[] = [];
  const maxWrappers = FIELD_ROLES.has(role) && matches(control, "label *,[id]") ? 0 : MAX_WRAPPERS;
  for (const at of ancestry(element)) {
    if (at === element.ownerDocument.body) break;
    if (at !== element && matches(at, DIALOG)) {
      const title = firstTexts(at, element, 2);
      if (isNamed()) found.outer.push(...title.map(({ text }) => text));
      else Object.assign(found, { row: at, pieces: [...title, ...found.pieces] });
      return found;
    }
    const wasNamed = isNamed();
    const isUnit = at === element ? isRowItself : isRow(at, control);
    const own = isUnit && !wasNamed ? piecesOf(at, isRowItself ? undefined : element) : [];
    if (isUnit && wasNamed) found.outer.push(...firstTexts(at, found.row, 1).map(({ text }) => text));
    else if (own.length > 0)
      Object.assign(found, { row: at, flat: column.length > 0, pieces: [...own, ...column] });
    if (!lookalikes) continue;

    const isAmongLookalikes = hasLookalikesBeside(at, lookalikes);
    if (isAmongLookalikes && matches(at, CELL)) {
      column = piecesIn(columnHeadOf(at)).filter(isNaming).slice(0, 1);
    } else if (isAmongLookalikes) {
      if (!wasNamed) {
        const isWrapper = at !== element && !isUnit;
        const isTooLarge = isWrapper && isLarge(at);
        const inside = isWrapper && !isTooLarge ? piecesOf(at, element) : own;
        if (isWrapper && inside.length > 0) Object.assign(found, { row: at, pieces: inside });
        const ownTexts = isTooLarge ? Infinity : inside.filter(isNaming).length;
        Object.assign(found, joined(at, found, companionsOf(at, ownTexts, lookalikes)));
      }
      const heading = piecesIn(groupHeadingOf(at, lookalikes))[0]?.text;
      if (heading && !found.pieces.some(({ text }) => text === heading)) found.outer.push(heading);
    } else if (isUnit && !wasNamed && isNamed()) {
      found.outer.push(...titleOfLoneRow(at));
    } else if (!isNamed() && wrappers.length < maxWrappers) {
      wrappers.push(at);
      // Any other caption counts only if no row is found, so it is not worked out before that is known.
      const caption = hasLineLikeIts(at) ? nearestCaption(wrappers, element) : undefined;
      if (caption && !caption.title) Object.assign(found, caption);
    }
  }
  return isNamed() ? found : (nearestCaption(wrappers, element) ?? found);
});

/** The lines that an editor draws, and the chips beside a select's input, are its value and not its row. */
function valueBoxOf(control: Element): Element {
  const surface = surfaceOf(control);
  const around = surface && control.role === "combobox" ? parentOf(surface) : undefined;
  return around?.localName === "div" && !isRow(around, control) ? around : (surface ?? control);
}

function hasLookalikesBeside(unit: Element, { branches }: Lookalikes): boolean {
  const parent = parentOf(unit);
  return parent !== undefined && (branches.get(parent) ?? 0) > 1;
}

function joined(unit: Element, own: Surroundings, { before, after, doubtful }: Companions): Surroundings {
  const outer = [...own.outer, ...piecesIn(doubtful).flatMap((piece) => (isNaming(piece) ? piece.text : []))];
  const [leading, following] = [piecesIn(before), piecesIn(after)];
  if (leading.length + following.length === 0) return { ...own, outer };
  const lead = [...before, ...after].find((node) => isElement(node) && piecesIn([node]).some(isNaming));
  return {
    row: own.pieces.some(isNaming) ? unit : ((lead as Element | undefined) ?? unit),
    flat: true,
    pieces: [...leading, ...own.pieces, ...following].slice(0, MAX_PIECES),
    outer,
  };
}

function nearestCaption(wrappers: Element[], element: Element): Surroundings | undefined {
  let caption: Surroundings | undefined;
  for (const wrapper of wrappers) caption ??= captioned(wrapper, element);
  return caption;
}

/** A message beside the only "Save" button may change. The heading over it, or "Order 1042" before it, may not. */
function captioned(unit: Element, element: Element): Surroundings | undefined {
  const caption = captionOf(unit);
  if (!caption) return undefined;
  const inside = unit === element ? [] : piecesOf(unit, element);
  const around = joined(unit, { pieces: inside, outer: [] }, caption);
  if (caption.isRow) return around;
  const lead = around.pieces.find(isNaming);
  const title = caption.title ? piecesIn(caption.title) : lead && hasIdentifier(lead.text) ? [lead] : [];
  return { ...around, title: title.filter(({ kind }) => kind === "text").slice(0, 1) };
}

/** The one action row of a list has no others to show that it goes with the title row above it. */
function titleOfLoneRow(row: Element): string[] {
  const above = row.previousElementSibling;
  const isTitle =
    above?.localName === row.localName &&
    !above.querySelector("th,button") &&
    (above.classList[0] !== row.classList[0] || above.childElementCount !== row.childElementCount) &&
    row.localName === "tr";
  return isTitle ? firstTexts(above, undefined, 1).map(({ text }) => text) : [];
}

function isRow(candidate: Element, inner: Element): boolean {
  if (matches(candidate, NEVER_A_ROW)) return false;
  if (matches(candidate, ROW) || matches(candidate, NAMED_ROW)) return true;
  const twins = [candidate.previousElementSibling, candidate.nextElementSibling].filter(
    (sibling) => sibling !== null && isBuiltAlike(candidate, sibling, inner),
  );
  if (twins.length > 0) return true;
  // The only item of a list has no twin to tell by.
  const lone = ROW_CLASS.test(candidate.getAttribute("class") ?? "");
  return lone && (candidate.textContent?.length ?? 0) < MAX_PIECE && !candidate.querySelector(ROW);
}

function isBuiltAlike(one: Element, other: Element, inner: Element): boolean {
  if (one.localName !== other.localName) return false;
  if (one.localName.includes("-")) return true;
  if (!other.querySelector(CSS.escape(inner.localName))) return false;
  if (one.classList.length > 0 && one.classList[0] === other.classList[0]) return true;
  return (
    one.firstElementChild?.localName === other.firstElementChild?.localName &&
    one.lastElementChild?.localName === other.lastElementChild?.localName &&
    Math.abs(one.childElementCount - other.childElementCount) <= 1
  );
}
