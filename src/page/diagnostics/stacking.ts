import { parentOf } from "../engine/dom.ts";

/** Properties that begin a stacking context with any value but this one. */
const UNLESS: Record<string, string> = {
  opacity: "1",
  "mix-blend-mode": "normal",
  isolation: "auto",
  "view-transition-name": "none",
  ...Object.fromEntries(
    "transform translate rotate scale perspective offset-path filter backdrop-filter clip-path mask-image mask-border-source"
      .split(" ")
      .map((property) => [property, "none"]),
  ),
};
const NEEDS_A_BOX = /^(?:transform|translate|rotate|scale|perspective|offset-path)$/;
const REPLACED = "img,svg,video,canvas,iframe,input,select,textarea,button";

/** Why the element begins a stacking context, as the declarations that cause it. Empty if it does not. */
export function stackingReasons(element: Element): string[] {
  if (element === document.documentElement) return ["root"];
  const style = getComputedStyle(element);
  if (style.display === "contents" || style.display === "none") return [];
  const value = (property: string): string => style.getPropertyValue(property);
  const hasBox = style.display !== "inline" || element.matches(REPLACED);
  const causes = Object.keys(UNLESS).filter(
    (property) =>
      value(property) && value(property) !== UNLESS[property] && (hasBox || !NEEDS_A_BOX.test(property)),
  );
  if (style.position === "fixed" || style.position === "sticky") causes.push("position");
  if (style.zIndex !== "auto" && (style.position !== "static" || isFlexOrGridItem(element)))
    causes.push("z-index");
  if (hasBox && style.transformStyle === "preserve-3d") causes.push("transform-style");
  if (hasBox && /layout|paint|strict|content/.test(style.contain)) causes.push("contain");
  if (hasBox && /auto|hidden/.test(value("content-visibility"))) causes.push("content-visibility");
  const stacks = (property: string): boolean =>
    property in UNLESS || /^(?:mask|contain|position)$/.test(property);
  if (style.willChange.split(", ").some(stacks)) causes.push("will-change");

  const reasons = causes.map((property) => `${property}: ${value(property)}`);
  if (element.matches(":modal, :popover-open, :fullscreen")) reasons.push("top layer");
  // An animation of such a property counts while it runs, also at the moments when its value is the plain one.
  if (reasons.length === 0 && style.animationName !== "none") {
    const frames = effectsOn(element).flatMap((effect) => effect.getKeyframes());
    if (frames.some((frame) => Object.keys(frame).some((key) => key in UNLESS)))
      reasons.push(`animation: ${style.animationName}`);
  }
  return reasons;
}

const effects = new Map<Node, Map<Element | null, KeyframeEffect[]>>();

/** The browser sorts all of a page's animations each time it is asked for one element's, so it is asked once. */
function effectsOn(element: Element): KeyframeEffect[] {
  const root = element.getRootNode() as Document | ShadowRoot;
  if (!effects.has(root)) {
    const all = root.getAnimations().map(({ effect }) => effect as KeyframeEffect);
    effects.set(
      root,
      Map.groupBy(all, ({ target, pseudoElement }) => (pseudoElement ? null : target)),
    );
    queueMicrotask(() => effects.delete(root));
  }
  return effects.get(root)?.get(element) ?? [];
}

function isFlexOrGridItem(element: Element): boolean {
  let parent = parentOf(element);
  while (parent && getComputedStyle(parent).display === "contents") parent = parentOf(parent);
  return parent !== undefined && /flex|grid/.test(getComputedStyle(parent).display);
}

/** The ancestor among whose layers the element's z-index counts. */
export function stackingParent(element: Element): Element | undefined {
  if (element.matches(":modal, :popover-open")) return document.documentElement;
  let at = parentOf(element);
  while (at && stackingReasons(at).length === 0) at = parentOf(at);
  return at;
}
