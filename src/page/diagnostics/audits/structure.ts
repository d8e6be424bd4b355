import { parentOf } from "../../engine/dom.ts";
import { everyElement, outermost } from "../elements.ts";
import { stackingReasons } from "../stacking.ts";
import { pageStyles } from "../style-rules.ts";
import { type Examination, finding, onPage } from "./report.ts";

/** Where Lighthouse, too, begins to warn. */
const LIMITS = { elements: 1500, depth: 32, children: 60 };
const LISTS = "ul,ol,tbody,select,optgroup,datalist,svg,svg *,code,pre";
const MAX_SANE_Z_INDEX = 10_000;

export function examineComplexity(): Examination {
  const elements = everyElement();
  const depths = new Map<Element | undefined, number>();
  for (const element of elements) depths.set(element, (depths.get(parentOf(element)) ?? 0) + 1);
  const crowded = elements.filter(
    (element) => element.childElementCount > LIMITS.children * (element.matches(LISTS) ? 10 : 1),
  );
  const withIds = elements.filter((element) => element.getAttribute("id"));
  const namesakes = [...Map.groupBy(withIds, (element) => element.getRootNode()).values()]
    .flatMap((ofRoot) => [...Map.groupBy(ofRoot, (element) => element.getAttribute("id")).values()])
    .flatMap((all) => all.slice(1));
  const largest = (sizes: Iterable<number>): number =>
    [...sizes].reduce((most, size) => Math.max(most, size), 0);
  return {
    stats: {
      elements: elements.length,
      maxDepth: largest(depths.values()),
      maxChildren: largest(elements.map((one) => one.childElementCount)),
    },
    findings: [
      finding(
        "warning",
        "large-dom",
        "Render only what is in view, or split it into pages.",
        onPage(elements.length > LIMITS.elements, `${elements.length} elements`),
      ),
      finding(
        "warning",
        "deep-nesting",
        `Flatten it: it is over ${LIMITS.depth} levels deep.`,
        outermost(elements.filter((one) => (depths.get(one) ?? 0) > LIMITS.depth)),
      ),
      finding(
        "info",
        "many-children",
        "Window or group the children.",
        crowded.map((element) => ({ element, detail: `${element.childElementCount} children` })),
      ),
      finding(
        "warning",
        "duplicate-id",
        "Make each id unique; labels and links reach only the first.",
        namesakes.map((element) => ({ element, detail: `id=${element.getAttribute("id")}` })),
      ),
    ],
  };
}

export function examineCss(): Examination {
  const { rules, sheets, unreadable } = pageStyles();
  const elements = everyElement();
  const layered = elements
    .map((element) => ({ element, zIndex: getComputedStyle(element).zIndex }))
    .filter(({ zIndex }) => zIndex !== "auto");
  const isIdle = (element: Element): boolean =>
    element.checkVisibility() && stackingReasons(element).length === 0;
  // A utility class is meant to win, so only the longer selectors count.
  const forceful = rules.filter(
    ({ selector, style }) =>
      /#|[\w\]] [.\w]/.test(selector) && !selector.includes(",") && style.cssText.includes("!important"),
  );
  const overSpecific = rules.filter(({ selector }) =>
    selector.split(",").some((one) => (one.match(/#[a-z_]/gi)?.length ?? 0) > 1),
  );
  const inlined = elements.filter((element) => (element.getAttribute("style")?.split(";").length ?? 0) > 10);
  const broken = [...document.querySelectorAll<HTMLLinkElement>("link[rel=stylesheet]")].filter(
    ({ href }) => {
      const [load] = performance.getEntriesByName(href) as PerformanceResourceTiming[];
      return (load?.responseStatus ?? 0) >= 400;
    },
  );
  const bySelector = ({ selector }: { selector: string }): { detail: string } => ({ detail: selector });
  return {
    stats: { sheets, unreadableSheets: unreadable.length, rules: rules.length },
    findings: [
      finding(
        "critical",
        "missing-stylesheet",
        "It failed to load. Fix its href.",
        broken.map(({ href }) => ({ detail: href })),
      ),
      finding(
        "warning",
        "idle-z-index",
        "z-index does nothing here. Add position: relative.",
        layered.map(({ element }) => element).filter(isIdle),
      ),
      finding(
        "info",
        "huge-z-index",
        "Use a small scale of layers, and isolation: isolate.",
        layered
          .filter(({ zIndex }) => Number(zIndex) > MAX_SANE_Z_INDEX)
          .map(({ element, zIndex }) => ({ element, detail: zIndex })),
      ),
      finding(
        "info",
        "important",
        "Order the rules with @layer instead of !important.",
        forceful.map(bySelector),
      ),
      finding("info", "high-specificity", "One id is enough; prefer a class.", overSpecific.map(bySelector)),
      finding("info", "inline-styles", "Move this many declarations to a class.", inlined),
    ],
  };
}
