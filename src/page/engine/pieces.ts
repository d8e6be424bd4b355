import { childrenOf, isClippedAway, isContent, isDisplayed, isElement, isTag, squash } from "./dom.ts";
import { memo } from "./memo.ts";
import { fieldValue } from "./states.ts";

/** The words of a row, one piece for each run of text. */

export const MAX_PIECES = 24;
export const MAX_PIECE = 200;

export interface Piece {
  text: string;
  /** Buttons come and go as the pointer moves, and values as the agent types; text is what names a row. */
  kind: "text" | "button" | "value";
}

export function isNaming({ kind }: Piece): boolean {
  return kind !== "button";
}

/** The pieces of `nodes` and of all that they hold, but for the element `without`. */
export function piecesIn(nodes: readonly Node[], without?: Element): Piece[] {
  const found: Piece[] = [];
  visitPieces(nodes, without, "text", (piece) => found.push(piece) === MAX_PIECES);
  return found;
}

export function piecesOf(root: Element, without?: Element): Piece[] {
  return piecesIn(childrenOf(root), without);
}

export function firstTexts(root: Element, without: Element | undefined, count: number): Piece[] {
  const found: Piece[] = [];
  visitPieces(
    childrenOf(root),
    without,
    "text",
    (piece) => piece.kind === "text" && found.push(piece) === count,
  );
  return found;
}

/** Stops, and gives true, once `take` has had enough. */
function visitPieces(
  nodes: readonly Node[],
  without: Element | undefined,
  kind: Piece["kind"],
  take: (piece: Piece) => boolean,
): boolean {
  return runsIn(nodes).some((run) => {
    if (typeof run === "string") return take({ text: run, kind });
    const use = run === without ? "none" : useOf(run);
    if (use === "none") return false;
    if (use !== "leaf") return visitPieces(childrenOf(run), without, use === "button" ? use : kind, take);
    const text = isTag(run, "img") ? run.alt : fieldValue(run);
    return text ? take({ text: squash(text), kind: isTag(run, "img") ? kind : "value" }) : false;
  });
}

/** The elements, and the texts between them. Neighbouring text nodes are one: React writes "Order 1042" as two. */
const runsIn = memo((nodes: readonly Node[]): (Element | string)[] => {
  const runs: (Element | string)[] = [];
  let text = "";
  const endText = (): void => {
    if (text.trim()) runs.push(squash(text).slice(0, MAX_PIECE));
    text = "";
  };
  for (const node of nodes) {
    if (isElement(node)) {
      endText();
      runs.push(node);
    } else if (node.nodeType === Node.TEXT_NODE) text += (node as Text).data;
  }
  endText();
  return runs;
});

/** What an element adds to its row. A leaf has its words in an attribute or a value. */
const useOf = memo((element: Element): "none" | "leaf" | "button" | "content" => {
  if (!isContent(element) || !isDisplayed(element)) return "none";
  // What is said only to screen readers, such as "3 results", changes as a widget is worked.
  if (isTag(element, "span") && isClippedAway(element)) return "none";
  const { localName } = element;
  const role = element.getAttribute("role");
  if (localName === "select" || role === "tooltip" || role === "menu" || role === "listbox") return "none";
  if (localName === "input" || localName === "textarea" || localName === "img") return "leaf";
  return localName === "button" || role === "button" ? "button" : "content";
});

/** A row as the agent reads it: without its buttons, unless it has nothing else. */
export function rowText(pieces: Piece[]): string {
  const naming = pieces.filter(isNaming);
  return (naming.length > 0 ? naming : pieces).map(({ text }) => text).join(" | ");
}
