import type { Registered } from "../../core/tabs/page-profile.ts";
import { isContent, shortSelector } from "../engine/dom.ts";
import { cluesOf } from "../ui/pick/component.ts";

const MAX_KINDS = 100;

/** Counts the elements that have joined the document since this call, by the outermost of them and its parent. */
export function watchElements(): () => Registered[] {
  const old = new WeakSet<Element | object>(document.querySelectorAll("*"));
  const isAdded = (element: Element): boolean =>
    !old.has(element) &&
    old.has(element.parentElement ?? {}) &&
    (isContent(element) || element.localName === "style");
  return () => {
    const added = [...document.querySelectorAll("*")].filter(isAdded);
    const kinds = Map.groupBy(
      added,
      // An id may be new each time.
      (element) =>
        `${[element.localName, element.classList[0]].filter(Boolean).join(".")} in ${shortSelector(element.parentElement as Element)}`,
    );
    return [...kinds].slice(0, MAX_KINDS).map(([what, same]) => ({
      kind: "element",
      what,
      stack: "",
      clues: cluesOf(same[0] as Element).slice(0, 1),
      count: same.reduce((sum, element) => sum + 1 + element.querySelectorAll("*").length, 0),
    }));
  };
}
