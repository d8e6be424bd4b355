import type { Box, Point } from "../../core/tabs/page-engine.ts";
import { UI_TAG } from "../host.ts";
import { sleep } from "../instruments/bridge.ts";
import { memo } from "./memo.ts";

/** The tree as it is rendered: through shadow roots and slots. Nothing here uses `instanceof`, which fails across frames. */

const closedRoots = new WeakMap<Element, ShadowRoot>();
const UNRENDERED = new Set(["script", "style", "template", "noscript", "head", "datalist", UI_TAG]);

export function noteClosedRoot(root: ShadowRoot): void {
  closedRoots.set(root.host, root);
}

export function shadowOf(element: Element): ShadowRoot | undefined {
  return element.shadowRoot ?? closedRoots.get(element);
}

export function isElement(node: Node): node is Element {
  return node.nodeType === Node.ELEMENT_NODE;
}

export function isTag<Tag extends keyof HTMLElementTagNameMap>(
  element: Element,
  tag: Tag,
): element is HTMLElementTagNameMap[Tag] {
  return element.localName === tag;
}

/** A form's fields hide its properties by their names, and `children`, `labels` or `id` are likely ones. */
function builtIn<Name extends keyof Element>(element: Element, name: Name): Element[Name] {
  return Reflect.get(Element.prototype, name, element);
}

export function matches(element: Element, selector: string): boolean {
  return Element.prototype.matches.call(element, selector);
}

export function siblingsOf(element: Element): Element[] {
  return [...(builtIn(element, "parentNode")?.childNodes ?? [])].filter(isElement);
}

/** A control's own `labels` searches the whole document, and does so again after each change to it. */
const labelsIn = memo((root: ParentNode) =>
  Map.groupBy(Array.from(root.querySelectorAll("label")), ({ control }) => control as Element | null),
);

export function labelsOf(element: Element): HTMLLabelElement[] {
  if (isTag(element, "form") || !("labels" in element)) return [];
  return labelsIn(element.getRootNode() as ParentNode).get(element) ?? [];
}

export function isContent(element: Element): boolean {
  return !UNRENDERED.has(element.localName) || holdsErrorOverlay(element);
}

/** Next.js hangs its tools in a `script`, where React leaves them be. Only an open dialog is more than a badge. */
function holdsErrorOverlay(element: Element): boolean {
  const tools = element.localName === "script" ? element.firstElementChild : null;
  return Boolean(tools && shadowOf(tools)?.querySelector("[role=dialog],[data-nextjs-dialog]"));
}

export const childrenOf: (element: Element) => readonly Node[] = memo((element) => {
  const assigned = isTag(element, "slot") ? element.assignedNodes() : [];
  return assigned.length > 0 ? assigned : toArray((shadowOf(element) ?? element).childNodes);
});

/** A `NodeList`'s iterator is several times slower than its indexes. */
function toArray<Item extends Node>(list: NodeListOf<Item>): Item[] {
  const items: Item[] = [];
  for (let at = 0, { length } = list; at < length; at++) items.push(list[at] as Item);
  return items;
}

export const parentOf: (element: Element) => Element | undefined = memo((element) => {
  const parent = builtIn(element, "parentElement");
  const slots = parent && closedRoots.get(parent)?.querySelectorAll("slot");
  const slot = slots
    ? [...slots].find((one) => one.assignedElements().includes(element))
    : element.assignedSlot;
  return slot ?? parent ?? (builtIn(element, "parentNode") as ShadowRoot | null)?.host;
});

/** The element itself first. */
export function* ancestry(element: Element | undefined): Generator<Element> {
  for (let at = element; at; at = parentOf(at)) yield at;
}

export function closest(element: Element | undefined, test: (at: Element) => boolean): Element | undefined {
  for (let at = element; at; at = parentOf(at)) if (test(at)) return at;
  return undefined;
}

export function contains(outer: Element, inner: Element | undefined): boolean {
  return closest(inner, (at) => at === outer) !== undefined;
}

const shadowsIn = memo((root: Document | ShadowRoot): ShadowRoot[] =>
  toArray(root.querySelectorAll("*"))
    .filter((element) => shadowOf(element) && isContent(element))
    .map((host) => shadowOf(host) as ShadowRoot),
);

/** Matches in the document and in each shadow root, without agnt's own UI. */
export function queryAll(root: Document | ShadowRoot, selector: string): Element[] {
  const found = toArray(root.querySelectorAll(selector)).filter((element) => element.localName !== UI_TAG);
  return found.concat(shadowsIn(root).flatMap((shadow) => queryAll(shadow, selector)));
}

export function elementAt(root: Document | ShadowRoot, point: Point): Element | undefined {
  let hit = root.elementFromPoint(point.x, point.y) ?? undefined;
  if (hit?.localName === UI_TAG) {
    hit = root.elementsFromPoint(point.x, point.y).find((element) => element.localName !== UI_TAG);
  }
  const shadow = hit && shadowOf(hit);
  if (!shadow || shadow === root) return hit;
  const inner = elementAt(shadow, point);
  // Slotted text is reported as its host, though it is drawn inside the slot.
  if (inner && inner !== hit) return inner;
  return shadow.elementsFromPoint(point.x, point.y).find((element) => shadow.contains(element)) ?? hit;
}

export function activeElement(root: Document | ShadowRoot): Element | undefined {
  const active = root.activeElement ?? undefined;
  const shadow = active && shadowOf(active);
  return (shadow && activeElement(shadow)) ?? active;
}

export const styleOf: (element: Element) => CSSStyleDeclaration = memo((element) =>
  getComputedStyle(element),
);

export const isDisplayed: (element: Element) => boolean = memo((element) => {
  if (element.checkVisibility?.() ?? element.getClientRects().length > 0) return true;
  const parent = parentOf(element);
  return styleOf(element).display === "contents" && parent !== undefined && isDisplayed(parent);
});

export function isAriaHidden(element: Element): boolean {
  return element.ariaHidden === "true";
}

/** The usual way to leave an element to screen readers and the keyboard. */
export function isClippedAway(element: Element): boolean {
  const { clip, clipPath } = styleOf(element);
  return /^rect\((?:[01]px,? ?){4}\)$/.test(clip) || clipPath === "inset(50%)";
}

export function isVisible(element: Element): boolean {
  return isDisplayed(element) && styleOf(element).visibility === "visible";
}

export const boxOf: (element: Element) => Readonly<Box> = memo((element) => {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x, y, width, height };
});

export const viewportOf: (document: Document) => Readonly<Box> = memo(({ defaultView }) => {
  const { innerWidth: width, innerHeight: height } = defaultView as Window;
  return { x: 0, y: 0, width, height };
});

export function centreOf(element: Element): Point {
  const { x, y, width, height } = boxOf(element);
  return { x: x + width / 2, y: y + height / 2 };
}

export function isInView(element: Element, { x, y, width, height }: Box = boxOf(element)): boolean {
  const view = viewportOf(element.ownerDocument);
  return x + width > 0 && y + height > 0 && x < view.width && y < view.height;
}

/** `main#app` or `div.list`, for a reply. It may match other elements too. */
export function shortSelector(element: Element): string {
  const id = element.getAttribute("id");
  const mark = id ? `#${id}` : element.classList[0] ? `.${element.classList[0]}` : "";
  return `${element.localName}${mark}`.replace(/[^\w#.-]/g, "").slice(0, 40);
}

export function squash(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** Resolves once a frame has been drawn. A hidden tab draws none, and its timers are slowed. */
export function nextFrame(document: Document): Promise<void> {
  if (document.hidden) return Promise.resolve();
  return new Promise((resolve) => {
    document.defaultView?.requestAnimationFrame(() => resolve());
    void sleep(100).then(resolve);
  });
}
