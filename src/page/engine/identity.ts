import { FIELD_ROLES, nameOf, ROW_ROLES, roleOf } from "./roles.ts";
import { type Piece, type Surroundings, surroundingsOf } from "./rows.ts";

/** What makes an element the thing that the agent was shown. */
export interface Identity extends Surroundings {
  role: string;
  name: string;
}

const UNIT = "(?:ms|s|m|h|d|secs?|seconds?|mins?|minutes?|hours?|days?)";
const TIME_SHAPED = new RegExp(
  [
    String.raw`\b\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?(?:\s?[ap]m\b)?`,
    String.raw`\b(?:(?:\d+(?:\.\d+)?\s?|an? |a few )${UNIT}\b\s?)+(?:ago|left)?`,
    String.raw`\bjust now\b`,
  ].join("|"),
  "gi",
);

export function withoutTimes(text: string): string {
  return text.replace(TIME_SHAPED, "⏱");
}

export function identify(element: Element): Identity {
  const role = roleOf(element);
  const isRow = ROW_ROLES.has(role);
  return { role, name: isRow ? "" : nameOf(element, role), ...surroundingsOf(element, isRow) };
}

function placeKey({ pieces, outer }: Surroundings): string {
  return [...pieces.map(({ text }) => text), ...outer].join("\n");
}

export function isIdentical(shown: Identity, now: Identity): boolean {
  return shown.role === now.role && shown.name === now.name && placeKey(shown) === placeKey(now);
}

/** Alike but for what changes by itself: a clock, a button that hovering reveals, the message under a field. */
export function isAlike(shown: Identity, now: Identity): boolean {
  if (shown.role !== now.role || withoutTimes(shown.name) !== withoutTimes(now.name)) return false;
  return isInAlikePlace(shown, now);
}

export function isInAlikePlace(shown: Identity, now: Identity): boolean {
  if (withoutTimes(shown.outer.join("\n")) !== withoutTimes(now.outer.join("\n"))) return false;
  const [fewer = [], more = []] = [shown.pieces, now.pieces]
    .map((pieces) => pieces.map((piece) => ({ ...piece, text: withoutTimes(piece.text) })))
    .sort((a, b) => a.length - b.length);
  const extra = extraPieces(fewer, more);
  const isLabelledField = FIELD_ROLES.has(shown.role) && shown.name !== "";
  return extra !== undefined && (isLabelledField || extra.every(({ kind }) => kind !== "text"));
}

/** What `more` has besides all of `fewer`, in order. */
function extraPieces(fewer: Piece[], more: Piece[]): Piece[] | undefined {
  let matched = 0;
  const extra = more.filter((piece) => !(piece.text === fewer[matched]?.text && ++matched));
  return matched === fewer.length ? extra : undefined;
}
