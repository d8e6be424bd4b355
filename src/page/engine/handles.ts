import type { Described } from "../../protocol/page-engine.ts";
import { ancestry, isDisplayed, parentOf, queryAll, shadowOf, squash } from "./dom.ts";
import { type Identity, identify, isAlike, isIdentical, withoutTimes } from "./identity.ts";
import { Objected } from "./objection.ts";
import { ROW_ROLES, shownText } from "./roles.ts";
import { rowText } from "./rows.ts";
import { fieldValue, statesOf } from "./states.ts";

const MAX_HANDLES = 20_000;
const MAX_LOOKALIKES = 2000;

export interface Held {
  id: number;
  element: Element;
  shown: Identity;
}

/** Numbers for the elements of one document. A number is never given to another thing, even on the same node. */
export class Handles {
  readonly #byId = new Map<number, Held>();
  readonly #byElement = new WeakMap<Element, Held>();
  #lastId = 0;

  constructor(private readonly document: Document) {}

  all(): Iterable<Held> {
    return this.#byId.values();
  }

  /** The newest handle on the element, whether or not it still holds. */
  on(element: Element): Held | undefined {
    const held = this.#byElement.get(element);
    return held && this.#byId.get(held.id);
  }

  hold(element: Element): Held {
    const now = identify(element);
    const known = this.on(element);
    if (known && this.isSame(known, now)) return Object.assign(known, { shown: now });
    const held = { id: ++this.#lastId, element, shown: now };
    this.#byId.set(held.id, held);
    this.#byElement.set(element, held);
    this.#byId.delete(held.id - MAX_HANDLES);
    return held;
  }

  describe(element: Element): Described {
    const { id, shown } = this.hold(element);
    const isRow = ROW_ROLES.has(shown.role);
    const row = rowText(shown) || undefined;
    const described = { handle: id, value: fieldValue(element), states: statesOf(element, shown.role) };
    if (isRow) return { ...described, role: shown.role, name: row ?? "" };
    if (shown.role) return { ...described, role: shown.role, name: shown.name, row };
    const mark = element.hasAttribute("id")
      ? `#${element.getAttribute("id")}`
      : element.classList[0]
        ? `.${element.classList[0]}`
        : "";
    const name = shown.name || squash(shownText(element, 80)).slice(0, 80);
    return {
      ...described,
      role: `${element.localName}${mark}`.replace(/[^\w#.-]/g, "").slice(0, 40),
      name,
      row,
    };
  }

  peek(id: number): Held | undefined {
    return this.#byId.get(id);
  }

  /** The handle, for uses that do not mind what its element has become. */
  get(id: number): Held {
    const held = this.#byId.get(id);
    if (held?.element.isConnected) return held;
    throw new Objected({ reason: "stale", detail: "was removed", moved: this.findAgain(id) });
  }

  /** The element, if it is still what the agent was shown. */
  verify(id: number): Element {
    const held = this.get(id);
    if (this.isSame(held, identify(held.element))) return held.element;
    if (!isDisplayed(held.element)) throw new Objected({ reason: "hidden" });
    const moved = this.findAgain(id);
    throw new Objected({
      reason: "stale",
      detail: "has changed",
      instead: this.describe(held.element),
      moved,
    });
  }

  /** A difference that is usually harmless is not where it is all that tells two elements apart. */
  isSame(held: Held, now: Identity): boolean {
    if (isIdentical(held.shown, now)) return true;
    if (!isAlike(held.shown, now)) return false;
    return !this.#lookalikes(held).some((other) => isAlike(held.shown, identify(other)));
  }

  /** The one other element that is now exactly what was shown. */
  findAgain(id: number): Described | undefined {
    const held = this.#byId.get(id);
    if (!held) return undefined;
    const same = this.#lookalikes(held).filter((other) => isIdentical(held.shown, identify(other)));
    return same.length === 1 ? this.describe(same[0] as Element) : undefined;
  }

  /** Other elements that may be what was shown. Names are costly, so this goes by the words alone. */
  #lookalikes({ element, shown }: Held): Element[] {
    const words = withoutTimes(shown.pieces.find(({ kind }) => kind === "text")?.text ?? "");
    const depth = shown.row ? [...ancestry(element)].indexOf(shown.row) : -1;
    const mayMatch = (other: Element): boolean => {
      let row: Element | undefined = other;
      for (let up = 0; up < depth; up++) row = row && parentOf(row);
      if (depth < 0 || !row || shadowOf(row) || row.querySelector("img,slot")) return true;
      return words.split("⏱").every((part) => squash(row.textContent ?? "").includes(part));
    };
    return queryAll(this.document, CSS.escape(element.localName))
      .filter((other) => other !== element && mayMatch(other) && isDisplayed(other))
      .slice(0, MAX_LOOKALIKES);
  }
}
