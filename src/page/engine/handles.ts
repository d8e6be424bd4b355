import type { Described } from "../../core/tabs/page-engine.ts";
import { sleep } from "../instruments/bridge.ts";
import { closest, isDisplayed, matches, shortSelector, squash } from "./dom.ts";
import { identify, isIdentical, isSamePlace, numbersOf, placeOf } from "./identity.ts";
import { inOneRead } from "./memo.ts";
import { isClockStep, patternOf } from "./numbers.ts";
import { Objected } from "./objection.ts";
import { rowText } from "./pieces.ts";
import { ROW_ROLES, shownText } from "./roles.ts";
import { DIALOG } from "./rows.ts";
import { isSame, rivalsOf, type Sameness, type Sighting, sight } from "./sameness.ts";
import { fieldValue, statesOf } from "./states.ts";

const MAX_HANDLES = 20_000;
/** Long enough to see a number that changes every second. */
const TICK_WAIT_MS = 1200;
const TICK_POLL_MS = 30;

export interface Held extends Sighting {
  id: number;
  element: Element;
  dialog?: Element;
  /** What the agent must be told when it acts on this: that it is not quite what was shown. */
  notice?: string;
}

/** Numbers for the elements of one document. A number is never given to another thing, even on the same node. */
export class Handles {
  readonly #byId = new Map<number, Held>();
  readonly #byElement = new WeakMap<Element, Held>();
  /** For an element, the places among its numbers of those that were seen to tick, while its words are these. */
  readonly #ticking = new WeakMap<Element, { words: string; places: Set<number> }>();
  /** The last handle that was refused only for numbers that may be ticking. */
  #doubt?: { held: Held; element: Element; places: number[] };
  #lastId = 0;

  constructor(private readonly document: Document) {}

  all(): Iterable<Held> {
    return this.#byId.values();
  }

  /** The newest handle on the element, whether or not it still holds. */
  on(element: Element): Held | undefined {
    const held = this.#byElement.get(element);
    return held?.element === element ? this.#byId.get(held.id) : undefined;
  }

  hold(element: Element): Held {
    return inOneRead(() => {
      const known = this.on(element);
      if (known && this.#judge(known, element) === true) return this.follow(known);
      const held = { id: ++this.#lastId, element, dialog: dialogOf(element), ...sight(element) };
      this.#byId.set(held.id, held);
      this.#byElement.set(element, held);
      this.#byId.delete(held.id - MAX_HANDLES);
      return held;
    });
  }

  /** Lets the handle stand for what its element is now. */
  follow(held: Held): Held {
    return Object.assign(held, sight(held.element), { notice: undefined });
  }

  describe(element: Element): Described {
    const { id, shown } = this.hold(element);
    const row = (!shown.title && rowText(shown.pieces)) || undefined;
    const described = { handle: id, value: fieldValue(element), states: statesOf(element, shown.role) };
    if (ROW_ROLES.has(shown.role)) return { ...described, role: shown.role, name: row ?? "" };
    if (shown.role) return { ...described, role: shown.role, name: shown.name, hint: shown.hint, row };
    const name = shown.name || squash(shownText(element, 80)).slice(0, 80);
    return { ...described, role: shortSelector(element), name, row };
  }

  peek(id: number): Held | undefined {
    return this.#byId.get(id);
  }

  /** The handle, for uses that do not mind what its element has become. */
  get(id: number): Held {
    const held = this.#byId.get(id);
    if (held && (held.element.isConnected || inOneRead(() => this.#rebind(held)))) return held;
    throw new Objected({ reason: "stale", detail: "was removed", moved: this.findAgain(id) });
  }

  /** The element, if it is still what the agent was shown. */
  verify(id: number): Element {
    return inOneRead(() => {
      this.#doubt = undefined;
      const held = this.get(id);
      const { element, shown } = held;
      const [now, sameness] = [identify(element), this.#judge(held, element)];
      if (sameness === true) {
        const [was, is] = [shown, now].map(({ name, pieces, title }) => [name, rowText(title ?? pieces)]);
        if (was?.[0] !== is?.[0]) held.notice ??= `it now reads ${quoted(now.name)}`;
        else if (was?.[1] !== is?.[1]) held.notice ??= `its row now reads ${quoted(is?.[1] ?? "")}`;
        return element;
      }
      if (!isDisplayed(element)) throw new Objected({ reason: "hidden" });
      const isTwin = isIdentical(shown, now);
      const moved = this.findAgain(id);
      const instead = this.describe(element);
      if (sameness) this.#doubt = { held, element, places: sameness };
      const detail = isTwin ? "cannot be told from its lookalikes, whose list has changed" : "has changed";
      throw new Objected({ reason: "stale", detail, instead, moved });
    });
  }

  /** Whether the handle's element is in the row that it was in, whatever it is called now. */
  isInPlace(id: number): boolean {
    const held = this.get(id);
    return inOneRead(() => {
      const now = { ...held.shown, ...placeOf(identify(held.element)) };
      return isSame(held, held.element, now, this.#tickingIn(held, held.element)) === true;
    });
  }

  /** Watches the numbers that the last refusal was for. True if they tick, and so are no reason to refuse. */
  async resolveDoubt(): Promise<boolean> {
    if (!this.#doubt) return false;
    const { held, element, places } = this.#doubt;
    this.#doubt = undefined;
    const start = identify(element);
    for (const began = Date.now(); Date.now() - began < TICK_WAIT_MS; ) {
      await sleep(TICK_POLL_MS);
      const pairs = element.isConnected ? inOneRead(() => numbersOf(start, identify(element))) : undefined;
      // A page that draws the row anew for each tick leaves nothing to watch, but the next look finds its successor.
      if (!pairs) return !element.isConnected && this.#noteTicking(held, places);
      const ticks = (at: number): boolean => {
        const { kind, text, other } = pairs[at] ?? {};
        return (
          text !== other && (kind !== "clock" || isClockStep(text ?? "", other ?? "", Date.now() - began))
        );
      };
      if (places.every(ticks)) return this.#noteTicking(held, places);
    }
    return false;
  }

  /** The one other element that is now exactly what was shown. */
  findAgain(id: number): Described | undefined {
    const held = this.#byId.get(id);
    if (!held || held.twins) return undefined;
    return inOneRead(() => {
      const same = rivalsOf(held, held.element).filter((other) => isIdentical(held.shown, identify(other)));
      return same.length === 1 ? this.describe(same[0] as Element) : undefined;
    });
  }

  #judge(held: Held, element: Element): Sameness {
    return isSame(held, element, identify(element), this.#tickingIn(held, element));
  }

  #tickingIn(held: Held, element: Element): Set<number> {
    const known = this.#ticking.get(element) ?? this.#ticking.get(held.element);
    return known && known.words === wordsOf(held) ? known.places : new Set();
  }

  #noteTicking(held: Held, places: number[]): true {
    const known = this.#tickingIn(held, held.element);
    this.#ticking.set(held.element, { words: wordsOf(held), places: new Set([...known, ...places]) });
    return true;
  }

  /** Hands the handle of a removed element to the one that the page has drawn in its place, if there is just one. */
  #rebind(held: Held): boolean {
    const { shown, element: gone } = held;
    // On another page, or in the next dialog, the same words may be about another thing.
    if (held.twins || held.url !== this.document.URL || held.dialog?.isConnected === false) return false;
    const alike = rivalsOf(held, gone).filter((other) => {
      const pairs = numbersOf(shown, identify(other));
      return pairs?.every(({ kind, text, other }) => kind !== "name" || text === other);
    });
    const exact = alike.filter((other) => isIdentical(shown, identify(other)));
    const [element, second] = exact.length > 0 ? exact : alike.filter((other) => this.#judge(held, other));
    if (!element || second || dialogOf(element) !== held.dialog) return false;
    const now = identify(element);
    // Words that went with the old node and came with the new one are about it.
    const isCaptionNew = shown.title && shown.row?.isConnected === false && shown.row !== gone;
    const captionWords = ({ pieces }: typeof now): string => patternOf(rowText(pieces)).words;
    if (isCaptionNew && captionWords(shown) !== captionWords(now)) return false;
    if (held.neighbours.some((one) => one.element === element && !isSamePlace(shown, now))) return false;
    const sameness = this.#judge(held, element);
    if (Array.isArray(sameness)) this.#doubt = { held, element, places: sameness };
    if (sameness !== true) return false;
    const ticking = this.#ticking.get(gone);
    if (ticking) this.#ticking.set(element, ticking);
    if (!this.on(element)) this.#byElement.set(element, held);
    Object.assign(held, { element, notice: "the page had drawn it anew, and nothing else is like it" });
    return true;
  }
}

function quoted(text: string): string {
  return JSON.stringify(text.slice(0, 100));
}

function dialogOf(element: Element): Element | undefined {
  return closest(element, (at) => matches(at, DIALOG));
}

function wordsOf({ shown }: Held): string {
  return patternOf([shown.name, ...shown.pieces.map(({ text }) => text), ...shown.outer].join("\n")).words;
}
