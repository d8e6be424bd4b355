import { hintOf, NEAR } from "./hints.ts";
import { memo } from "./memo.ts";
import { nameOf } from "./names.ts";
import { type Figure, isClockStep, patternOf, withoutTimes } from "./numbers.ts";
import type { Piece } from "./pieces.ts";
import { FIELD_ROLES, isControlRole, ROW_ROLES, roleOf } from "./roles.ts";
import { type Surroundings, surroundingsOf } from "./rows.ts";

/** What makes an element the thing that the agent was shown. */
export interface Identity extends Surroundings {
  role: string;
  name: string;
  /** What a control without a name looks like. */
  hint?: string;
}

/** A number of an identity, and what stands in its place in another. */
export interface Pair extends Figure {
  other: string;
  /**
   * Whether the number is in the control's own name or in a dialog's question, where an amount is what one
   * agrees to.
   */
  isBinding: boolean;
  /** Whether the number is in the row's first words. */
  isLead: boolean;
}

/** These roles take their name from all that they show, as a row does. */
const ROW_LIKE_ROLES = new Set("clickable link option treeitem tab heading".split(" "));

export const identify: (element: Element) => Identity = memo((element) => {
  const role = roleOf(element);
  const name = ROW_ROLES.has(role) ? "" : nameOf(element, role);
  const hint = isControlRole(role) && name === "" ? hintOf(element, role) : undefined;
  return { role, name, hint, ...surroundingsOf(element) };
});

export function placeKey({ pieces, outer, title }: Surroundings): string {
  return [...(title ?? pieces).map(({ text }) => text), ...outer].join("\n");
}

export function isIdentical(shown: Identity, now: Identity): boolean {
  return (
    shown.role === now.role && shown.name === now.name && looksSame(shown, now) && isSamePlace(shown, now)
  );
}

export function isSamePlace(one: Surroundings, other: Surroundings): boolean {
  const these = (other.title && one.title) ?? one.pieces;
  const those = (one.title && other.title) ?? other.pieces;
  const count = these.length + one.outer.length;
  if (count !== those.length + other.outer.length) return false;
  for (let at = 0; at < count; at++)
    if (textAt(these, one.outer, at) !== textAt(those, other.outer, at)) return false;
  return true;
}

function textAt(pieces: Piece[], outer: string[], at: number): string | undefined {
  return pieces[at]?.text ?? outer[at - pieces.length];
}

/** The pointer may fill a star or darken a box, but it does not turn a star into a bin. */
function looksSame(one: Identity, other: Identity): boolean {
  if (one.hint === other.hint || one.hint?.startsWith(NEAR) || other.hint?.startsWith(NEAR)) return true;
  const [fewer = [], more = []] = [one, other]
    .map(({ hint = "" }) => hint.split(" ").filter(Boolean))
    .sort((a, b) => a.length - b.length);
  return fewer.every((word) => more.includes(word));
}

/** Alike but for the time, a button that hovering reveals, or the message under a field. */
export function isAlike(shown: Identity, now: Identity): boolean {
  return differOnlyInTimes(numbersOf(shown, now));
}

export function isInAlikePlace(shown: Identity, now: Identity): boolean {
  return differOnlyInTimes(numbersOf(shown, { ...shown, ...placeOf(now) }));
}

export function placeOf({ row, flat, pieces, outer, title }: Surroundings): Surroundings {
  return { row, flat, pieces, outer, title };
}

function differOnlyInTimes(pairs: Pair[] | undefined): boolean {
  const isSame = ({ kind, text, other }: Pair): boolean =>
    text === other ||
    (kind === "clock" ? isClockStep(text, other, 0) : withoutTimes(text) === withoutTimes(other));
  return pairs?.every(isSame) ?? false;
}

/** The numbers of `shown` beside those of `now`. Nothing, where the two differ in their words. */
export function numbersOf(shown: Identity, now: Identity): Pair[] | undefined {
  if (shown.role !== now.role || !looksSame(shown, now) || shown.outer.length !== now.outer.length)
    return undefined;
  const areLone = shown.title && now.title;
  const mayGainText = FIELD_ROLES.has(shown.role) && shown.name !== "";
  const rows = areLone
    ? align(shown.title ?? [], now.title ?? [], false)
    : align(shown.pieces, now.pieces, mayGainText);
  if (!rows) return undefined;
  const isInDialog = shown.row?.matches("dialog,[role=dialog],[role=alertdialog]") === true;
  const lead = shown.pieces.find(({ kind }) => kind === "text")?.text;
  const texts = [
    { one: shown.name, other: now.name, isBinding: !ROW_LIKE_ROLES.has(shown.role), isLead: true },
    ...rows.map(([one, other]) => ({ one, other, isBinding: isInDialog, isLead: one === lead })),
    ...shown.outer.map((one, at) => ({ one, other: now.outer[at] ?? "", isBinding: false, isLead: true })),
  ];
  const pairs: Pair[] = [];
  for (const { one, other, isBinding, isLead } of texts) {
    const [was, is] = [pattern(one), pattern(other)];
    if (was.words !== is.words) return undefined;
    for (const [at, figure] of was.figures.entries()) {
      const isBadge = one.includes(`(${figure.text})`) || withoutTimes(figure.text) !== figure.text;
      pairs.push({ ...figure, other: is.figures[at]?.text ?? "", isBinding: isBinding && !isBadge, isLead });
    }
  }
  return pairs;
}

const pattern = memo(patternOf);

/** Pairs off the pieces with the same words, in order. Only buttons and values may be left over. */
function align(shown: Piece[], now: Piece[], mayGainText: boolean): [string, string][] | undefined {
  const isFewer = shown.length <= now.length;
  const [fewer, more] = isFewer ? [shown, now] : [now, shown];
  const pairs: [string, string][] = [];
  for (const piece of more) {
    const next = fewer[pairs.length];
    if (next && next.kind === piece.kind && pattern(next.text).words === pattern(piece.text).words)
      pairs.push(isFewer ? [next.text, piece.text] : [piece.text, next.text]);
    else if (piece.kind === "text" && !mayGainText) return undefined;
  }
  return pairs.length === fewer.length ? pairs : undefined;
}
