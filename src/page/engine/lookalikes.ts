import { labelsOf, parentOf, queryAll, squash } from "./dom.ts";
import { iconOf } from "./hints.ts";
import { memo } from "./memo.ts";

/** Controls that only their surroundings tell apart. Names are costly, so this goes by the markup alone. */

const MAX_LABEL = 100;

export interface Lookalikes {
  /** In the order of the document, the control itself among them. */
  elements: Element[];
  /** For each element that is or holds some, in how many places: itself, and each child that is or holds one. */
  branches: Map<Node, number>;
}

export const labelOf: (element: Element) => string = memo((element) => {
  const text =
    element.getAttribute("aria-label") ??
    labelsOf(element)[0]?.textContent ??
    element.getAttribute("placeholder") ??
    (element.textContent?.trim() || slottedText(element) || "");
  const label = squash(text.slice(0, MAX_LABEL * 4)).slice(0, MAX_LABEL);
  const type = element.getAttribute("type") ?? "";
  const value =
    /^(?:button|submit)$/.test(type) && element.localName === "input" && element.getAttribute("value");
  return `${type} ${label || value || element.getAttribute("title") || iconOf(element) || ""}`;
});

function slottedText(element: Element): string | null | undefined {
  return element.querySelector("slot") && (element.getRootNode() as ShadowRoot).host?.textContent;
}

const byTag = memo((document: Document) => memo((tag: string) => queryAll(document, CSS.escape(tag))));

export function withSameTag(element: Element): Element[] {
  return byTag(element.ownerDocument)(element.localName);
}

/** A page has thousands of `div`s, of which few are controls. */
const isGeneric = (element: Element): boolean =>
  !/^(?:a|button|input|select|textarea)$/.test(element.localName);
const byClass = memo((elements: Element[]) => Map.groupBy(elements, ({ classList }) => classList[0]));
const byLabel = memo((elements: Element[]) => Map.groupBy(elements, labelOf));

const counted = memo((all: Element[]): Lookalikes => {
  // A wrapper has the text of what it wraps.
  const wrappers = new Set(all.map(({ parentElement }) => parentElement));
  const elements = all.filter((element) => !wrappers.has(element as HTMLElement));
  const branches = new Map<Node, number>();
  for (const element of elements) {
    for (let at: Element | undefined = element; at; ) {
      const known: number = branches.get(at) ?? 0;
      branches.set(at, known + 1);
      at = known > 0 ? undefined : parentOf(at);
    }
  }
  return { elements, branches };
});

export function lookalikesOf(element: Element): Lookalikes {
  const all = withSameTag(element);
  const kin = isGeneric(element) ? byClass(all).get(element.classList[0]) : all;
  return counted((kin && byLabel(kin).get(labelOf(element))) ?? [element]);
}
