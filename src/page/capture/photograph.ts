import { domToCanvas } from "modern-screenshot";
import type { Box } from "../../protocol/page-engine.ts";
import { UI_TAG } from "../host.ts";

/** Phones refuse a larger canvas. */
const MAX_PIXELS = 16_000_000;
const RESOURCE_WAIT_MS = 5000;

/**
 * A picture of part of the page, redrawn from its DOM, since a script cannot read the screen. `clip` is in
 * the viewport's coordinates and may reach beyond it. agnt's own UI is left out, unless `keep` takes it.
 */
export async function photograph(
  clip: Box,
  wanted: number,
  keep?: (ui: Element) => boolean,
): Promise<HTMLCanvasElement> {
  const root = document.documentElement;
  const scale = Math.min(wanted, Math.sqrt(MAX_PIXELS / (clip.width * clip.height)));
  const { width, height } = root.getBoundingClientRect();
  return domToCanvas(root, {
    width: clip.width,
    height: clip.height,
    scale,
    backgroundColor: backdrop(),
    timeout: RESOURCE_WAIT_MS,
    filter: (node) => (node as Element).localName !== UI_TAG || (keep?.(node as Element) ?? false),
    features: { restoreScrollPosition: true },
    onCloneNode: (clone) => {
      // The copy is laid out as the viewport is, so that what is fixed stays put, and then moved under the clip.
      const copy = clone as HTMLElement;
      const size = {
        width: `${width}px`,
        height: `${Math.min(height, innerHeight)}px`,
        minHeight: `${innerHeight}px`,
      };
      Object.assign(copy.style, size, {
        overflow: "visible",
        transform: `translate(${-clip.x}px,${-clip.y}px)`,
      });
      const body = copy.querySelector("body");
      if (body)
        Object.assign(body.style, {
          transform: "none",
          position: "relative",
          left: `${-scrollX}px`,
          top: `${-scrollY}px`,
        });
    },
  });
}

/** The browser paints the background of `html` or `body` over the whole window. */
function backdrop(): string {
  const colours = [document.documentElement, document.body].map(
    (element) => getComputedStyle(element).backgroundColor,
  );
  return colours.find((colour) => colour !== "rgba(0, 0, 0, 0)") ?? "#fff";
}
