import {
  ancestry,
  childrenOf,
  isContent,
  isDisplayed,
  isElement,
  isTag,
  matches,
  parentOf,
  squash,
} from "./dom.ts";
import { fieldValue } from "./states.ts";

/** Frameworks reuse a node for other data, so an element is known by the row around it too. */

const MAX_PIECES = 24;
const MAX_PIECE = 200;
const ROW = "tr,li,article,[role=row],[role=listitem],[role=article],[role=treeitem],[role=option]";
const NAMED_ROW = "[data-id],[data-key],[data-index]";
const ROW_CLASS = /(?:^|[\s_-])(?:row|item|card|entry)(?:$|[\s_])/i;
const DIALOG = "dialog,[role=dialog],[role=alertdialog]";
const NEVER_A_ROW = "html,body,main,nav,header,footer,td,th,tbody,thead,table,ul,ol,label,slot";

export interface Piece {
  text: string;
  /** Buttons come and go as the pointer moves, and values as the agent types; text is what names a row. */
  kind: "text" | "button" | "value";
}

export interface Surroundings {
  /** The element whose pieces these are. */
  row?: Element;
  pieces: Piece[];
  /** The first words of each row or dialog further out. */
  outer: string[];
}

export function surroundingsOf(element: Element, isRowItself: boolean): Surroundings {
  const found: Surroundings = { pieces: [], outer: [] };
  let named = false;
  for (const at of ancestry(isRowItself ? element : parentOf(element))) {
    if (matches(at, DIALOG)) {
      const title = textPieces(at, element, 2);
      if (named) found.outer.push(...title.map(({ text }) => text));
      else Object.assign(found, { row: at, pieces: [...title, ...found.pieces] });
      break;
    }
    if (at !== element && !isRow(at, element)) continue;
    if (named) found.outer.push(...textPieces(at, found.row, 1).map(({ text }) => text));
    else {
      const pieces = piecesOf(at, isRowItself ? undefined : element);
      if (pieces.length > 0) Object.assign(found, { row: at, pieces });
      named = pieces.some(({ kind }) => kind !== "button");
    }
  }
  return found;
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

function textPieces(root: Element, without: Element | undefined, count: number): Piece[] {
  const found: Piece[] = [];
  for (const piece of eachPiece(root, without, "text")) {
    if (piece.kind === "text" && found.push(piece) === count) break;
  }
  return found;
}

export function piecesOf(root: Element, without?: Element): Piece[] {
  const found: Piece[] = [];
  for (const piece of eachPiece(root, without, "text")) if (found.push(piece) === MAX_PIECES) break;
  return found;
}

function* eachPiece(element: Element, without: Element | undefined, kind: Piece["kind"]): Generator<Piece> {
  // Neighbouring text nodes are one piece: React writes "Order 1042" as two.
  let run = "";
  for (const child of [...childrenOf(element), undefined]) {
    if (child?.nodeType === Node.TEXT_NODE) run += (child as Text).data;
    if (child && !isElement(child)) continue;
    if (run.trim()) yield { text: squash(run).slice(0, MAX_PIECE), kind };
    run = "";
    if (!child || child === without || !isContent(child) || !isDisplayed(child)) continue;
    if (matches(child, "select,[role=tooltip],[role=menu],[role=listbox]")) continue;
    if (matches(child, "input,textarea,img")) {
      const text = isTag(child, "img") ? child.alt : fieldValue(child);
      if (text) yield { text: squash(text), kind: isTag(child, "img") ? kind : "value" };
    } else yield* eachPiece(child, without, matches(child, "button,[role=button]") ? "button" : kind);
  }
}

/** A row as the agent reads it: without its buttons, unless it has nothing else. */
export function rowText({ pieces }: Pick<Surroundings, "pieces">): string {
  const naming = pieces.filter(({ kind }) => kind !== "button");
  return (naming.length > 0 ? naming : pieces).map(({ text }) => text).join(" | ");
}
