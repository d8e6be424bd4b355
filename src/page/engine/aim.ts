import type { AimRequest, Box, FrameView, Point } from "../../protocol/page-engine.ts";
import {
  ancestry,
  boxOf,
  childrenOf,
  closest,
  contains,
  elementAt,
  isClippedAway,
  isElement,
  isTag,
  isVisible,
  labelsOf,
  nextFrame,
  parentOf,
  shadowOf,
  squash,
} from "./dom.ts";
import type { Handles } from "./handles.ts";
import { Objected } from "./objection.ts";
import { controlOf, isControlRole, roleOf, shownText } from "./roles.ts";
import { isDisabled } from "./states.ts";

/** The centre first, then places that a badge or a nested button may leave free. */
const SPOTS = [0.5, 0.25, 0.75, 0.05, 0.95].flatMap((x) => [0.5, 0.2, 0.8].map((y) => ({ x, y })));
const ALIGNMENTS: ScrollLogicalPosition[] = ["center", "end", "start"];
const MAX_LINE_BOXES = 4;
const MAX_COMPARED_TEXT = 300;
const MAX_FRAMES_TO_SETTLE = 30;

/** Finds a point at which a click would reach the target, scrolling if it must. */
export async function aim(handles: Handles, handle: number, request: AimRequest): Promise<Point> {
  const element = handles.verify(handle);
  const [face] = facesOf(element);
  if (!face) throw new Objected({ reason: "hidden" });
  if (request.enabled && isDisabled(element)) throw new Objected({ reason: "disabled" });
  if (request.attempt > 0 || !reach(element).point) {
    const first = request.attempt % ALIGNMENTS.length;
    for (const block of [...ALIGNMENTS.slice(first), ...ALIGNMENTS.slice(0, first), "center" as const]) {
      face.scrollIntoView({ block, inline: "center", behavior: "instant" });
      if (reach(element).point) break;
    }
  }
  if (request.still) await stillness(face);
  return pointOn(handles, handles.verify(handle));
}

export function pointOn(handles: Handles, element: Element): Point {
  const { point, cover } = reach(element);
  if (point) return point;
  if (getComputedStyle(element).pointerEvents === "none" && cover && contains(cover, element))
    throw new Objected({ reason: "disabled" });
  throw cover ? coveredBy(handles, cover) : new Objected({ reason: "hidden" });
}

/** The browser routes the pointer into frames by what it last drew, which may lag behind a scroll. */
export function checkHovered(handles: Handles, element: Element, pointer: Point): void {
  const hit = elementAt(element.ownerDocument, pointer);
  if (hit && !reaches(hit, element)) throw coveredBy(handles, hit);
  if (!hit?.matches(`${CSS.escape(hit.localName)}:hover`)) throw new Objected({ reason: "hidden" });
}

/** Names the banner or dialog rather than the paragraph in it. */
export function coveredBy(handles: Handles, hit: Element): Objected {
  const layer = closest(hit, (at) => /^(?:fixed|sticky|absolute)$/.test(getComputedStyle(at).position));
  return new Objected({ reason: "covered", instead: handles.describe(layer ?? hit) });
}

/** What never stops moving is clicked all the same: the guard checks the event itself. */
async function stillness(element: Element): Promise<void> {
  for (let frame = 0; frame < MAX_FRAMES_TO_SETTLE; frame++) {
    const before = boxOf(element);
    await nextFrame(element.ownerDocument);
    const after = boxOf(element);
    if (Math.abs(after.x - before.x) + Math.abs(after.y - before.y) < 0.5) return;
  }
}

/** What can be pointed at to work it: itself, its labels, or the children of an element that has no box. */
function facesOf(element: Element): Element[] {
  const hasArea = (face: Element): boolean => {
    const { width, height } = boxOf(face);
    return width > 1 && height > 1 && isVisible(face);
  };
  return [
    thumbOf(element) ?? element,
    ...labelsOf(element),
    ...(hasArea(element) ? [] : [...childrenOf(element)].filter(isElement)),
  ].filter(hasArea);
}

/** A styled slider keeps its real input out of sight, inside the thumb that is drawn for it. */
function thumbOf(element: Element): Element | undefined {
  return isTag(element, "input") && element.type === "range" && isClippedAway(element)
    ? parentOf(element)
    : undefined;
}

/** A free point on it, or else what lies over it. Neither where it is scrolled out of sight. */
export function reach(element: Element): { point?: Point; cover?: Element } {
  let cover: Element | undefined;
  for (const face of facesOf(element)) {
    const clip = clipOf(face);
    for (const line of [...face.getClientRects()].slice(0, MAX_LINE_BOXES)) {
      const seen = intersect(line, clip);
      if (seen.width < 1 || seen.height < 1) continue;
      for (const spot of SPOTS) {
        const point = { x: seen.x + seen.width * spot.x, y: seen.y + seen.height * spot.y };
        const hit = elementAt(element.ownerDocument, point);
        if (reaches(hit, element)) return { point };
        cover ??= hit;
      }
    }
  }
  return { cover };
}

/** Whether a click on `hit` works `target`, and not some other control inside or over it. */
export function reaches(hit: Element | undefined, target: Element): boolean {
  if (hit === target || (hit && hit === thumbOf(target))) return true;
  const control = controlOf(hit);
  if (control === target) return true;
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

/** The part of the viewport that the scrollers around it leave open. */
function clipOf(element: Element): Box {
  const { innerWidth, innerHeight } = element.ownerDocument.defaultView as Window;
  let clip = { x: 0, y: 0, width: innerWidth, height: innerHeight };
  if (isLifted(element)) return clip;
  for (const at of ancestry(parentOf(element))) {
    if (at === at.ownerDocument.body) break;
    if (getComputedStyle(at).overflowY !== "visible" && at.clientHeight > 0)
      clip = intersect(clip, boxOf(at));
    if (isLifted(at)) break;
  }
  return clip;
}

function isLifted(element: Element): boolean {
  return /^(?:fixed|absolute)$/.test(getComputedStyle(element).position);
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
  const style = getComputedStyle(frame);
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
