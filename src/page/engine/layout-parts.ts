import type { Box } from "../../core/tabs/page-engine.ts";
import { boxOf, childrenOf, isContent, isElement, matches, parentOf, styleOf } from "./dom.ts";
import { memo } from "./memo.ts";
import { isNaming, piecesIn } from "./pieces.ts";

/** The drawn children of an element: where each lies, and what kind of thing it is. */

const HEADING = "h1,h2,h3,h4,h5,h6,dt,legend,[role=heading]";
export const BULK = "table,ul,ol,form,main,textarea,[role=grid],[role=list]";
const MAX_LABEL_TEXT = 400;
/** A line has no more cells than this on either side of a control. */
export const REACH = 60;

/** A child that is drawn: an element, or a run of text. */
export interface Part {
  nodes: Node[];
  box: Box;
}

interface Place {
  self: Part;
  parent: Element;
  /** The unit and its siblings, from the top down. */
  parts: Part[];
  index: number;
}

export const partsOf = memo((parent: Element): Part[] => {
  const runs: Node[][] = [];
  for (const node of childrenOf(parent)) {
    const last = runs.at(-1);
    if (isElement(node)) runs.push([node]);
    else if (node.nodeType !== Node.TEXT_NODE) continue;
    else if (last && !isElement(last[0] as Node)) last.push(node);
    else runs.push([node]);
  }
  const isDrawn = ([first, ...rest]: Node[]): boolean =>
    first && isElement(first) ? isContent(first) : [first, ...rest].some((node) => node?.nodeValue?.trim());
  return runs
    .filter(isDrawn)
    .map((nodes) => ({ nodes, box: extentOf(nodes) }))
    .filter(({ box }) => box.width > 0 || box.height > 0)
    .sort((a, b) => middleOf(a) - middleOf(b));
});

const indexesIn = memo((parts: Part[]) => new Map(parts.map(({ nodes }, at) => [nodes[0], at])));

export const placeOf = memo((unit: Element): Place | undefined => {
  const parent = parentOf(unit);
  const parts = parent ? partsOf(parent) : [];
  const index = indexesIn(parts).get(unit);
  return parent && index !== undefined ? { self: parts[index] as Part, parent, parts, index } : undefined;
});

/** An element with `display: contents`, or with only floats in it, has no box that shows where its content is. */
function extentOf(nodes: Node[]): Box {
  const [first, last] = [nodes[0] as Node, nodes.at(-1) as Node];
  const box = isElement(first) ? boxOf(first) : undefined;
  if (box && (box.height > 0 || !first.hasChildNodes())) return box;
  const range = (first.ownerDocument as Document).createRange();
  range.setStartBefore(first);
  range.setEndAfter(last);
  return range.getBoundingClientRect();
}

function middleOf({ box }: Part): number {
  return box.y + box.height / 2;
}

export function sharesLine({ box: a }: Part, { box: b }: Part): boolean {
  return Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y) > Math.min(a.height, b.height) / 2;
}

export function sharesColumn({ box: a }: Part, { box: b }: Part): boolean {
  return Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x) > Math.min(a.width, b.width) / 2;
}

/** In the order of reading. A sticky header floats over whichever row has scrolled under it. */
export const lineOf = memo(({ self, parent, parts, index }: Place): Part[] => {
  const floats = ({ nodes: [node] }: Part): boolean => {
    const style = node && isElement(node) ? styleOf(node) : undefined;
    return style?.position === "fixed" || (style?.position === "sticky" && style.top !== "auto");
  };
  const line = parts
    .slice(Math.max(0, index - REACH), index + REACH)
    .filter((part) => part === self || (sharesLine(part, self) && !floats(part)));
  const isRtl = line.length > 1 && styleOf(parent).direction === "rtl";
  return line.sort((a, b) => (isRtl ? b.box.x - a.box.x : a.box.x - b.box.x));
});

export function shapeOf({ nodes: [node] }: Part): string {
  if (!node || !isElement(node)) return "";
  const { localName, classList, childElementCount } = node;
  const lead = node.querySelector(":scope > :not(a,button,input)")?.localName;
  return `${localName} ${classList[0]} ${localName === "tr" && childElementCount} ${lead}`;
}

export function holds({ nodes: [node] }: Pick<Part, "nodes">, selector: string): boolean {
  return node !== undefined && isElement(node) && (matches(node, selector) || !!node.querySelector(selector));
}

export function isHeading(part: Part): boolean {
  return holds(part, HEADING) && !isBulk(part);
}

export function isBulk(part: Pick<Part, "nodes">): boolean {
  return holds(part, BULK) || (part.nodes[0]?.textContent?.trim().length ?? 0) > MAX_LABEL_TEXT;
}

/** Cheaper than `hasText`, for the thousands of lines that a list may have. */
export function hasWords(part: Part): boolean {
  const [node] = part.nodes;
  if (node && isElement(node) && matches(node, "button,[role=button]")) return false;
  return part.nodes.some(({ textContent }) => textContent?.trim()) || holds(part, "img[alt],input");
}

export function hasText(nodes: Node[]): boolean {
  return piecesIn(nodes).some(isNaming);
}
