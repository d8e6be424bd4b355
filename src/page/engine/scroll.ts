import type { Point, ScrollRequest } from "../../protocol/page-engine.ts";
import { closest, isInView, queryAll } from "./dom.ts";

const PAGE_SHARE = 0.8;

/** Scrolls what holds `element`, or the page. Without a direction it brings the element into view. */
export function scroll(
  document: Document,
  element: Element | undefined,
  { direction, amount }: ScrollRequest,
): { position: Point; max: Point } {
  const sideways = direction === "left" || direction === "right";
  const page = document.scrollingElement ?? document.documentElement;
  const scroller = element
    ? (closest(element, (at) => scrolls(at, sideways)) ?? page)
    : mainScroller(page, sideways);
  if (direction) {
    const step = amount ?? PAGE_SHARE * (sideways ? scroller.clientWidth : scroller.clientHeight);
    const whole = scroller.scrollHeight;
    const distance = { up: -step, left: -step, down: step, right: step, top: -whole, bottom: whole }[
      direction
    ];
    scroller.scrollBy({ [sideways ? "left" : "top"]: distance, behavior: "instant" });
  } else element?.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  return {
    position: { x: Math.round(scroller.scrollLeft), y: Math.round(scroller.scrollTop) },
    max: { x: scroller.scrollWidth - scroller.clientWidth, y: scroller.scrollHeight - scroller.clientHeight },
  };
}

function overflows(element: Element, sideways: boolean): boolean {
  return (
    (sideways ? element.scrollWidth - element.clientWidth : element.scrollHeight - element.clientHeight) > 1
  );
}

function scrolls(element: Element, sideways: boolean): boolean {
  const style = getComputedStyle(element);
  return /auto|scroll/.test(sideways ? style.overflowX : style.overflowY) && overflows(element, sideways);
}

/** Many apps fix the page and scroll a pane. */
function mainScroller(page: Element, sideways: boolean): Element {
  if (overflows(page, sideways)) return page;
  const area = (element: Element): number => element.clientWidth * element.clientHeight;
  const panes = queryAll(page.ownerDocument, "*").filter((pane) => scrolls(pane, sideways) && isInView(pane));
  return panes.sort((a, b) => area(b) - area(a))[0] ?? page;
}
