import type { AimRequest, Box, FrameView, Point, Pointer } from "../../core/tabs/page-engine.ts";
import {
  ancestry,
  boxOf,
  centreOf,
  childrenOf,
  closest,
  contains,
  elementAt,
  isElement,
  isVisible,
  labelsOf,
  matches,
  nextFrame,
  parentOf,
  shadowOf,
  squash,
  styleOf,
  viewportOf,
} from "./dom.ts";
import { surfaceOf } from "./editors.ts";
import type { Handles } from "./handles.ts";
import { inOneRead, memo } from "./memo.ts";
import { Objected } from "./objection.ts";
import { controlOf, isControlRole, isLabelOfClickableDrawing, roleOf, shownText } from "./roles.ts";
import { isDisabled } from "./states.ts";

/** The centre first, then places that a badge or a nested button may leave free. */
const SPOTS = [0.5, 0.25, 0.75, 0.05, 0.95].flatMap((x) => [0.5, 0.2, 0.8].map((y) => ({ x, y })));
const ALIGNMENTS: ScrollLogicalPosition[] = ["center", "end", "start"];
const MAX_LINE_BOXES = 4;
const MAX_COMPARED_TEXT = 300;
const MAX_FRAMES_TO_SETTLE = 30;

/** The elements that took no pointer at their last attempt. */
const resting = new WeakSet<Element>();
/** For each element that was aimed at ahead, the wait for it to stand still. */
const stopping = new WeakMap<Element, Promise<void>>();

/** Finds a point at which a click would reach the target, scrolling if it must. */
export async function aim(handles: Handles, handle: number, request: AimRequest): Promise<Pointer> {
  const element = handles.verify(handle);
  const [face] = facesOf(element);
  if (!face) throw new Objected({ reason: "hidden" });
  if (request.enabled && isDisabled(element)) throw new Objected({ reason: "disabled" });
  if (request.at) return aimAt(handles, handle, face, request.at);
  const { inside = false } = request;
  // A virtual list takes no pointer until it has been still for a moment, so another scroll would only prolong that.
  const isResting = (): boolean => styleOf(face).pointerEvents === "none" && isInPane(face);
  const hasRested = resting.delete(face) && request.attempt > 0;
  const free = request.attempt > 0 && !hasRested ? undefined : inOneRead(() => reach(element, inside)).point;
  if (free && !request.still) return { ...free, inside };
  // The pointer takes a frame to arrive, and that frame can show whether the target moves.
  if (free && request.still === "by-guard" && !isAnimated(face)) {
    stopping.set(element, stillness(face));
    return { ...free, inside };
  }
  if (!free && !isResting()) {
    const first = request.attempt % ALIGNMENTS.length;
    for (const block of [...ALIGNMENTS.slice(first), ...ALIGNMENTS.slice(0, first), "center" as const]) {
      // Scrolled sideways without need, a virtual grid would drop the cells that name the row.
      face.scrollIntoView({
        block,
        inline: block === "center" && request.attempt === 0 ? "nearest" : "center",
        behavior: "instant",
      });
      if (reach(element, inside).point || isResting()) break;
    }
  }
  if (request.still) await stillness(face);
  if (isResting()) resting.add(face);
  return { ...pointOn(handles, handles.verify(handle), inside), inside };
}

function isAnimated(element: Element): boolean {
  return [...ancestry(element)].some((at) =>
    at.getAnimations().some(({ playState }) => playState === "running"),
  );
}

/** A point that the agent chose, counted from the element's top left corner. Any part of the element may lie there. */
async function aimAt(handles: Handles, handle: number, face: Element, at: Point): Promise<Pointer> {
  const pointNow = (): Point => pointsIn(face, [at])[0] as Point;
  const isFree = (): boolean => contains(face, elementAt(face.ownerDocument, pointNow()));
  if (!isFree()) face.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  // An element may be larger than the panes that show it.
  for (const pane of ancestry(parentOf(face))) {
    if (isFree()) break;
    const isPage = pane === pane.ownerDocument.documentElement;
    if (!isPage && !/auto|scroll/.test(styleOf(pane).overflow)) continue;
    const { innerWidth, innerHeight } = pane.ownerDocument.defaultView as Window;
    const middle = isPage ? { x: innerWidth / 2, y: innerHeight / 2 } : centreOf(pane);
    const { x, y } = pointNow();
    (isPage ? (pane.ownerDocument.scrollingElement ?? pane) : pane).scrollBy({
      left: x - middle.x,
      top: y - middle.y,
      behavior: "instant",
    });
  }
  await stillness(face);
  const point = { ...pointNow(), inside: true, anchor: centreOf(handles.verify(handle)) };
  checkHit(handles, handles.verify(handle), point);
  return point;
}

/** Points that count from the element's top left corner, in the viewport. */
export function pointsIn(element: Element, points: Point[]): Point[] {
  const { x, y, width, height } = boxOf(surfaceOf(element) ?? element);
  return points.map((at) => {
    if (at.x >= 0 && at.y >= 0 && at.x <= width && at.y <= height)
      return { x: x + Math.min(at.x, width - 1), y: y + Math.min(at.y, height - 1) };
    const detail = `is ${Math.round(width)}×${Math.round(height)} pixels, so (${at.x}, ${at.y}) is outside it`;
    throw new Objected({ reason: "outside", detail });
  });
}

/** Objects unless the pointer would reach the element at this point. Gives what it would hit. */
export function checkHit(handles: Handles, element: Element, pointer: Pointer): Element {
  const hit = elementAt(element.ownerDocument, pointer);
  if (!hit) throw new Objected({ reason: "hidden" });
  if (!reaches(hit, element, pointer.inside)) throw coveredBy(handles, hit);
  return hit;
}

export function pointOn(handles: Handles, element: Element, inside: boolean = false): Point {
  const { point, cover } = reach(element, inside);
  if (point) return point;
  if (styleOf(element).pointerEvents === "none" && cover && contains(cover, element))
    throw new Objected({ reason: "disabled" });
  throw cover ? coveredBy(handles, cover) : new Objected({ reason: "hidden" });
}

/** The browser routes the pointer into frames by what it last drew, which may lag behind a scroll. */
export async function checkHovered(handles: Handles, handle: number, pointer: Pointer): Promise<void> {
  await stopping.get(handles.get(handle).element);
  const hit = checkHit(handles, handles.verify(handle), pointer);
  if (!matches(hit, `${CSS.escape(hit.localName)}:hover`)) throw new Objected({ reason: "hidden" });
}

/** Names the banner or dialog rather than the paragraph in it. */
export function coveredBy(handles: Handles, hit: Element): Objected {
  const layer = closest(hit, (at) => /^(?:fixed|sticky|absolute)$/.test(styleOf(at).position));
  return new Objected({ reason: "covered", instead: handles.describe(layer ?? hit) });
}

/** What never stops moving is clicked all the same: the guard checks the event itself. */
export async function stillness(element: Element): Promise<void> {
  for (let frame = 0; frame < MAX_FRAMES_TO_SETTLE; frame++) {
    const before = boxOf(element);
    await nextFrame(element.ownerDocument);
    const after = boxOf(element);
    if (Math.abs(after.x - before.x) + Math.abs(after.y - before.y) < 0.5) return;
  }
}

/** What can be pointed at to work an element: itself, its labels, or the children of an element that has no box. */
function facesOf(element: Element): Element[] {
  const hasArea = (face: Element): boolean => {
    const { width, height } = boxOf(face);
    return width > 1 && height > 1 && isVisible(face);
  };
  return [
    surfaceOf(element) ?? element,
    ...labelsOf(element),
    ...(hasArea(element) ? [] : [...childrenOf(element)].filter(isElement)),
  ].filter(hasArea);
}

/** A free point on it, or else what lies over it. Neither where it is scrolled out of sight. */
export function reach(element: Element, inside: boolean = false): { point?: Point; cover?: Element } {
  let cover: Element | undefined;
  for (const face of facesOf(element)) {
    const clip = clipOf(face);
    for (const line of [...face.getClientRects()].slice(0, MAX_LINE_BOXES)) {
      const seen = intersect(line, clip);
      if (seen.width < 1 || seen.height < 1) continue;
      for (const spot of SPOTS) {
        const point = { x: seen.x + seen.width * spot.x, y: seen.y + seen.height * spot.y };
        const hit = elementAt(element.ownerDocument, point);
        if (reaches(hit, element, inside)) return { point };
        cover ??= hit;
      }
    }
  }
  return { cover };
}

/** Whether `hit`, which the pointer finds in its place, lies over it: its own parts and its background do not. */
export function isCoveredBy(element: Element, hit: Element): boolean {
  const letsThrough = styleOf(element).pointerEvents === "none" || "ownerSVGElement" in element;
  return (
    !contains(element, hit) && !(letsThrough && contains(hit, element)) && !isScrolledUnder(element, hit)
  );
}

/** Whether the element has only been scrolled under a bar that stays at the top, from where it comes back. */
function isScrolledUnder(element: Element, cover: Element): boolean {
  const bar = closest(cover, (at) => /^(?:sticky|fixed)$/.test(styleOf(at).position));
  if (!bar || contains(bar, element)) return false;
  const { y, height } = boxOf(bar);
  const pane = clipOf(element);
  const scrolled = closest(element, (at) => at.scrollTop > 0 || styleOf(at).position === "fixed");
  const isBar = y < pane.y + pane.height / 4 && height < pane.height / 2;
  return isBar && scrolled !== undefined && scrolled.scrollTop >= y + height - boxOf(element).y;
}

/** Whether a click on `hit` works `target`, and not some other control over it or, unless `inside`, in it. */
export function reaches(hit: Element | undefined, target: Element, inside: boolean = false): boolean {
  if (hit === target || ((inside || target.localName === "select") && contains(target, hit))) return true;
  const control = controlOf(hit);
  if (control === target) return true;
  // The labels of a chart let the pointer through to the shapes under them.
  if (isLabelOfClickableDrawing(target) && styleOf(target).pointerEvents === "none")
    return contains(target.closest("svg") ?? target, hit);
  const surface = surfaceOf(target);
  if (surface && contains(surface, hit))
    return inside || !control || !contains(surface, control) || roleOf(control) === "clickable";
  if (!contains(target, hit)) return false;
  if (!control || !contains(target, control)) return true;
  // Inside a real control a span only looks clickable; and a bare wrapper stands for the one control it holds.
  const role = roleOf(target);
  if (isControlRole(role) && role !== "clickable") return roleOf(control) === "clickable";
  const [own, inner] = [target, control].map((element) => squash(shownText(element, MAX_COMPARED_TEXT)));
  return (
    own === inner &&
    (own !== "" || (shadowOf(target) ?? target).querySelectorAll("a,button,input").length === 1)
  );
}

/** The part of the viewport that the panes around it leave open. */
export function clipOf(element: Element): Box {
  return clipAround(element, styleOf(element).position);
}

/** `position` is that of the innermost element so far that a pane could clip. */
function clipAround(element: Element, position: string): Box {
  const isOnTop = position === "fixed" && matches(element, ":modal,:popover-open");
  const parent = isOnTop ? undefined : parentOf(element);
  const { ownerDocument: document } = element;
  return parent && parent !== document.documentElement ? clipIn(parent)(position) : viewportOf(document);
}

const clipIn = memo((pane: Element) =>
  memo((position: string): Box => {
    const style = styleOf(pane);
    // What is positioned escapes the panes up to the element that it is positioned in.
    const holds = style.transform !== "none" || (position === "absolute" && style.position !== "static");
    if (!holds && /^(?:fixed|absolute)$/.test(position)) return clipAround(pane, position);
    const clip = clipAround(pane, style.position);
    const { body, documentElement } = pane.ownerDocument;
    const isPage = pane === body && styleOf(documentElement).overflow === "visible";
    const clips = style.overflowY !== "visible" && pane.clientHeight > 0 && !isPage;
    return clips ? intersect(clip, boxOf(pane)) : clip;
  }),
);

/** Whether any of it shows through the panes around it. */
export function isInPane(element: Element): boolean {
  const { width, height } = intersect(boxOf(element), clipOf(element));
  return width >= 0 && height >= 0;
}

function intersect(a: Box, b: Box): Box {
  const [x, y] = [Math.max(a.x, b.x), Math.max(a.y, b.y)];
  return {
    x,
    y,
    width: Math.min(a.x + a.width, b.x + b.width) - x,
    height: Math.min(a.y + a.height, b.y + b.height) - y,
  };
}

/** Where a frame's own viewport lies in this document. */
export function frameView(frame: HTMLElement): FrameView {
  const outer = boxOf(frame);
  const style = styleOf(frame);
  const scale = { x: outer.width / (frame.offsetWidth || 1), y: outer.height / (frame.offsetHeight || 1) };
  const [left, top] = [Number.parseFloat(style.paddingLeft), Number.parseFloat(style.paddingTop)];
  return {
    x: outer.x + (frame.clientLeft + left) * scale.x,
    y: outer.y + (frame.clientTop + top) * scale.y,
    width: (frame.clientWidth - left - Number.parseFloat(style.paddingRight)) * scale.x,
    height: (frame.clientHeight - top - Number.parseFloat(style.paddingBottom)) * scale.y,
    scale,
  };
}
