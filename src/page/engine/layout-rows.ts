import { ancestry, boxOf, isElement, matches, parentOf, styleOf } from "./dom.ts";
import {
  BULK,
  hasText,
  hasWords,
  holds,
  isBulk,
  isHeading,
  lineOf,
  type Part,
  partsOf,
  placeOf,
  REACH,
  shapeOf,
  sharesColumn,
  sharesLine,
} from "./layout-parts.ts";
import type { Lookalikes } from "./lookalikes.ts";
import { memo } from "./memo.ts";
import { isNaming, piecesIn } from "./pieces.ts";

/**
 * Rows that have no element of their own: the cells of a flat grid, a `dt` and its `dd`, a heading and a button,
 * a title row and an action row, columns side by side. What belongs to a control is read from where things lie.
 */

const KIN_REACH = 12;
const MAX_STACKED = 6;
const MAX_LEVELS = 4;

/** The nodes that belong to a control, besides the one that holds it. */
export interface Companions {
  before: Node[];
  after: Node[];
  /** Nodes that may belong to the unit or to its neighbour. They must not change, but they do not name its row. */
  doubtful: Node[];
}

/** What belongs to `unit`, which holds a control whose lookalikes are in its siblings, and has `ownTexts` pieces. */
export function companionsOf(unit: Element, ownTexts: number, lookalikes: Lookalikes): Companions {
  const found: Companions = { before: [], after: [], doubtful: [] };
  const place = placeOf(unit);
  if (!place) return found;
  const { self, parts } = place;
  const isAnchor = anchorTest(lookalikes);
  const hasOwnText = ownTexts > 0;
  const line = lineOf(place);
  const anchorsOnLine = line.filter(isAnchor);
  const isSideBySide = anchorsOnLine.length > 1;
  // Cards side by side each have their own words.
  if (isSideBySide && hasOwnText) return found;

  const at = line.indexOf(self);
  const [before, after] = isSideBySide
    ? runOnLine(line, at, isAnchor)
    : [line.slice(0, at), line.slice(at + 1)];
  const stack = stackOf(parts)(lookalikes)(isSideBySide ? self : undefined);
  const index = stack.anchors.indexOf(self);
  const neighbour = stack.anchors[index + 1] ?? stack.anchors[index - 1];
  const nodesOf = (beside: Part[]): Node[] =>
    beside.filter((part) => !isAnchor(part)).flatMap((part) => levelWith(part, self, neighbour));
  // A cell is in its lookalikes' column. A card is not, and the card beside it is another thing.
  const isCell = !hasOwnText || (ownTexts <= 2 && stack.anchors.every((one) => sharesColumn(one, self)));
  if (isCell) Object.assign(found, { before: nodesOf(before), after: nodesOf(after) });

  const isNamed = hasOwnText || hasText([...found.before, ...found.after]);
  const stacked = isNamed ? titleAbove(stack, index) : runInStack(stack, index);
  if (isSideBySide && isNamed && stacked.before.length === 0)
    found.after.push(...(stack.gaps[0]?.at(-1)?.nodes ?? []));
  found.before.unshift(...stacked.before);
  found.after.push(...stacked.after);
  found.doubtful = stacked.doubtful;

  const isBare = !isNamed && !hasText([...found.before, ...found.after]);
  if (neighbour && (isBare || mayBeSplit(unit, stack.anchors, index)))
    found.before.unshift(...inOtherColumns(unit, self, neighbour, lookalikes, !isBare));
  return found;
}

/** What a control without lookalikes stands with, and the part of that which says what it is for. */
export function captionOf(unit: Element): (Companions & { title?: Node[]; isRow: boolean }) | undefined {
  const place = placeOf(unit);
  if (!place) return undefined;
  const { self, parts, index } = place;
  const line = lineOf(place).filter((part) => part === self || !isBulk(part));
  const at = line.indexOf(self);
  const [before, after] = [line.slice(0, at), line.slice(at + 1)];
  const lead = before.find(({ nodes }) => hasText(nodes));
  const above = parts
    .slice(Math.max(0, index - MAX_STACKED), index)
    .filter((part) => !sharesLine(part, self));
  const near = above.slice(above.findLastIndex((part) => holds(part, `${BULK},button,input,select`)) + 1);
  const heading = lead && isHeading(lead) ? undefined : near.findLast(isHeading);
  const stacked = heading ? near.slice(near.indexOf(heading)) : lead ? [] : near.filter(hasWords).slice(-1);
  if (!lead && stacked.length === 0) return undefined;

  const isCell = lead !== undefined && isGridCell(unit);
  const isRow = lead !== undefined && hasLineLikeIts(unit);
  const title = isCell || (lead && isHeading(lead)) ? lead : heading;
  return {
    before: [...(isRow || isCell ? [] : stacked), ...before].flatMap(({ nodes }) => nodes),
    after: after.flatMap(({ nodes }) => nodes),
    doubtful: [],
    title: title?.nodes,
    isRow,
  };
}

/** Whether a sibling that is built like `unit` lies above or below it, with words beside it. */
export const hasLineLikeIts: (unit: Element) => boolean = memo((unit) => {
  const place = placeOf(unit);
  if (!place) return false;
  const { self, parts, index } = place;
  const isKin = (other: Part): boolean =>
    other !== self &&
    sharesColumn(other, self) &&
    !sharesLine(other, self) &&
    shapeOf(other) === shapeOf(self) &&
    parts.some((one) => one !== other && sharesLine(one, other) && hasText(one.nodes));
  return parts.slice(Math.max(0, index - KIN_REACH), index + KIN_REACH).some(isKin);
});

/** The heading over `unit`, where headings divide its lookalikes into groups. */
export function groupHeadingOf(unit: Element, lookalikes: Lookalikes): Node[] {
  const place = placeOf(unit);
  if (!place) return [];
  const { anchors, headings } = stackOf(place.parts)(lookalikes)(undefined);
  return headings.at(0) === headings.at(-1) ? [] : (headings[anchors.indexOf(place.self)]?.nodes ?? []);
}

/** The head of the column that a table's cell is in. */
export function columnHeadOf(cell: Element): Node[] {
  const head = cell.closest("table,[role=grid],[role=table]")?.querySelector("tr,[role=row]");
  const self = { nodes: [cell], box: boxOf(cell) };
  if (!head || head.contains(cell)) return [];
  return partsOf(head).find((part) => sharesColumn(part, self))?.nodes ?? [];
}

/** Whether the element holds too much to be the label of one control. */
export function isLarge(element: Element): boolean {
  return matches(element, "main,nav,header,footer,aside") || isBulk({ nodes: [element] });
}

function anchorTest({ branches }: Lookalikes): (part: Part) => boolean {
  return ({ nodes }) => branches.has(nodes[0] as Node);
}

/** On a line with several lookalikes, each has the words on one side of it. With no words between them, all share the line's. */
function runOnLine(line: Part[], at: number, isAnchor: (part: Part) => boolean): [Part[], Part[]] {
  const [first, last] = [line.findIndex(isAnchor), line.findLastIndex(isAnchor)];
  const hasTextIn = (parts: Part[]): boolean => parts.some((part) => !isAnchor(part) && hasText(part.nodes));
  if (!hasTextIn(line.slice(first, last))) return [line.slice(0, first), line.slice(last + 1)];
  const [before, after] = [line.slice(0, at), line.slice(at + 1)];
  if (hasTextIn(line.slice(0, first))) return [before.slice(before.findLastIndex(isAnchor) + 1), []];
  return [[], after.some(isAnchor) ? after.slice(0, after.findIndex(isAnchor)) : after];
}

/** Lookalikes from the top down, with the words that lie between their lines. */
interface Stack {
  anchors: Part[];
  /** One gap above each anchor, and one below the last. */
  gaps: Part[][];
  /** The last heading above each anchor. */
  headings: (Part | undefined)[];
  /** The gaps between two anchors that have words. */
  filled: Part[][];
}

const stackOf = memo((parts: Part[]) =>
  memo((lookalikes: Lookalikes) =>
    memo((column: Part | undefined): Stack => {
      const isAnchor = anchorTest(lookalikes);
      const index = column ? parts.indexOf(column) : 0;
      const stacked = column
        ? parts
            .slice(Math.max(0, index - REACH * 4), index + REACH * 4)
            .filter((one) => sharesColumn(one, column))
        : parts;
      const anchors = stacked.filter(isAnchor);
      const gaps: Part[][] = [[]];
      for (const part of stacked) {
        const around = anchors.slice(Math.max(0, gaps.length - 2), gaps.length);
        if (isAnchor(part)) gaps.push([]);
        else if (!around.some((anchor) => sharesLine(anchor, part)) && hasWords(part))
          gaps.at(-1)?.push(part);
      }
      const headings: Stack["headings"] = [];
      for (const gap of gaps.slice(0, -1)) headings.push(gap.findLast(isHeading) ?? headings.at(-1));
      return { anchors, gaps, headings, filled: gaps.slice(1, -1).filter((gap) => gap.length > 0) };
    }),
  ),
);

/** The lines above or below a control that has no words beside it. Which of the two shows at the ends of the stack. */
function runInStack({ anchors, gaps, filled }: Stack, index: number): Companions {
  const [above = [], below = [], first = [], last = []] = [
    gaps[index],
    gaps[index + 1],
    gaps[0],
    gaps.at(-1),
  ];
  const nodes = (parts: Part[]): Node[] =>
    parts.filter((part) => !isBulk(part)).flatMap((part) => part.nodes);
  const isAlone = anchors.length === 1;
  const isHeaded = (isAlone ? [above] : filled).some((gap) => gap.some(isHeading));
  // Two "Next" buttons above and below a table are not about the table.
  if (!isAlone && (filled.length === 0 || (!isHeaded && filled.some((gap) => gap.some(isBulk)))))
    return { before: [], after: [], doubtful: [] };
  const sizes = isAlone ? [above.length || below.length] : filled.map(({ length }) => length);
  const [least, most] = [Math.min(...sizes, MAX_STACKED), Math.min(Math.max(...sizes), MAX_STACKED)];
  const heading = above.findLastIndex(isHeading);
  if (isHeaded && first.length > 0 && heading >= 0)
    return { before: nodes(above.slice(heading, heading + MAX_STACKED)), after: [], doubtful: [] };

  const [mayLead, mayFollow] = [first.length >= least, last.length >= least];
  const { box } = anchors[index] as Part;
  const [over, under] = [above.at(-1)?.box, below[0]?.box];
  const isNearerBelow = over && under && under.y - box.y - box.height + 2 < box.y - over.y - over.height;
  const follows = mayFollow && (!mayLead || isNearerBelow === true);
  const [leading, following] = [above.slice(-most), below.slice(0, most)];
  const isUndecided = mayLead && mayFollow;
  return follows
    ? {
        before: [],
        after: nodes(following.slice(0, least)),
        doubtful: nodes([...following.slice(least), ...(isUndecided ? leading : [])]),
      }
    : {
        before: nodes(leading.slice(-least)),
        after: [],
        // What follows the last one is as likely to be the page's next message.
        doubtful: nodes([
          ...leading.slice(0, -least),
          ...(isUndecided && index < anchors.length - 1 ? following : []),
        ]),
      };
}

/** The title line of a row that has words of its own. Where each lookalike has one, it is not just a row that lacks the control. */
function titleAbove({ anchors, gaps, filled }: Stack, index: number): Companions {
  const above = (gaps[index] ?? []).filter((part) => !isBulk(part));
  const [self, last] = [anchors[index] as Part, above.at(-1)];
  if (!last || gaps[0]?.length === 0 || anchors.length < 2 || filled.length < anchors.length - 1)
    return { before: [], after: [], doubtful: [] };
  const heading = above.findLastIndex(isHeading);
  const size = Math.min(...filled.map(({ length }) => length), MAX_STACKED);
  const title = (heading >= 0 ? above.slice(heading) : above.slice(-size)).flatMap(({ nodes }) => nodes);
  const other = anchors[index + 1] ?? (anchors[index - 1] as Part);
  const form = ({ nodes }: Part): string | undefined =>
    piecesIn(nodes).find(isNaming)?.text.replace(/\d+/g, "0");
  const isUnlike =
    heading >= 0 ||
    shapeOf(last) !== shapeOf(self) ||
    (form(self) === form(other) && form(self) !== form(last));
  return isUnlike ? { before: title, after: [], doubtful: [] } : { before: [], after: [], doubtful: title };
}

/** A grid may keep its pinned columns in another element. So may any list whose rows do not differ by themselves. */
function mayBeSplit(unit: Element, anchors: Part[], index: number): boolean {
  if (unit.closest("[role=grid],[role=treegrid]")) return true;
  const texts = anchors.slice(Math.max(0, index - 3), index + 4).map(markupTextOf);
  return new Set(texts).size < texts.length;
}

const markupTextOf = memo(({ nodes }: Part) => nodes[0]?.textContent);

/** What lies level with a row in the columns beside its own, if the next row has its match there too. */
function inOtherColumns(
  unit: Element,
  self: Part,
  neighbour: Part,
  { branches }: Lookalikes,
  exact: boolean,
): Node[] {
  const isFlush = ({ box }: Part, row: Part): boolean =>
    Math.abs(box.y - row.box.y) <= 2 && Math.abs(box.height - row.box.height) <= 2;
  for (const column of [...ancestry(parentOf(unit))].slice(0, MAX_LEVELS)) {
    const place = placeOf(column);
    const others = place?.parts.filter(
      (part) => !branches.has(part.nodes[0] as Node) && !sharesColumn(part, self),
    );
    const levelTo = (row: Part, next: Part): Part[] =>
      (others ?? [])
        .flatMap((part) => partsLevelWith(part, row, next))
        .filter((part) => !exact || isFlush(part, row))
        .sort((a, b) => a.box.x - b.box.x);
    const nodes = levelTo(self, neighbour).flatMap((part) => part.nodes);
    if (hasText(nodes) && levelTo(neighbour, self).length > 0) return nodes;
  }
  return [];
}

/** Of a part that reaches over several rows, only what lies level with `row`. */
function partsLevelWith(part: Part, row: Part, next: Part | undefined): Part[] {
  const [node] = part.nodes;
  if (!sharesLine(part, row)) return [];
  if (!next || !sharesLine(part, next) || sharesLine(row, next)) return [part];
  return node && isElement(node) ? partsOf(node).flatMap((inner) => partsLevelWith(inner, row, next)) : [];
}

function levelWith(part: Part, row: Part, next: Part | undefined): Node[] {
  const level = partsLevelWith(part, row, next);
  return (level.length > 0 ? level : [part]).filter((one) => !isBulk(one)).flatMap(({ nodes }) => nodes);
}

function isGridCell(unit: Element): boolean {
  const parent = parentOf(unit);
  const isPlaced = (element: Element | null): boolean =>
    element !== null && styleOf(element).position === "absolute";
  return (
    (parent !== undefined && styleOf(parent).display.includes("grid")) ||
    (isPlaced(unit) && isPlaced(unit.previousElementSibling))
  );
}
