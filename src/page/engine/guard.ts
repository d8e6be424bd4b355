import type { Gesture, Objection, Point, Pointer, Verdict } from "../../core/tabs/page-engine.ts";
import { coveredBy, reaches } from "./aim.ts";
import { activeElement, centreOf, contains, elementAt } from "./dom.ts";
import type { Handles } from "./handles.ts";
import { identify } from "./identity.ts";
import { inOneRead } from "./memo.ts";
import { Objected } from "./objection.ts";
import { controlOf } from "./roles.ts";
import { isDisabled } from "./states.ts";

const POINTER_EVENTS = "pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu".split(
  " ",
);
const KEY_EVENTS = "keydown keypress beforeinput keyup".split(" ");
const COMPLETED_BY: Partial<Record<Gesture, string>> = { click: "click", double: "dblclick" };

/** A hover effect may lift a picture by this much. */
const MAX_DRIFT = 2;

interface Watch {
  /** Absent in a document that the pointer should only pass through. */
  handle?: number;
  gesture: Gesture;
  pointer?: Pointer;
  /** The target's `aria-expanded` before the input. */
  expanded?: string | null;
  verdict: Verdict;
}

/**
 * Judges real input at the moment that it arrives, ahead of the page's own listeners, and swallows it if it
 * would reach anything but the target. No check made earlier can rule out a change in between.
 */
export class Guard {
  #watch?: Watch;

  constructor(
    private readonly document: Document,
    private readonly handles: Handles,
  ) {}

  /** Listeners run in the order in which they were added, so this is called before the page's scripts run. */
  listen(): void {
    for (const type of [...POINTER_EVENTS, ...KEY_EVENTS]) {
      this.document.defaultView?.addEventListener(type, this.#judge, { capture: true });
    }
  }

  arm(handle: number | undefined, gesture: Gesture, pointer?: Pointer): void {
    // `document.open()` removes every listener.
    this.listen();
    this.#watch = {
      handle,
      gesture,
      pointer,
      expanded: this.#expanded(handle),
      verdict: { outcome: "unseen" },
    };
  }

  disarm(): Verdict {
    const { verdict = { outcome: "unseen" }, handle, expanded } = this.#watch ?? {};
    this.#watch = undefined;
    // Many menus open on the press, and then take the pointer for themselves.
    const hasOpened =
      verdict.outcome === "missed" && !verdict.objection && this.#expanded(handle) !== expanded;
    return hasOpened ? { outcome: "passed" } : verdict;
  }

  #expanded(handle: number | undefined): string | null | undefined {
    return handle === undefined ? undefined : this.handles.peek(handle)?.element.ariaExpanded;
  }

  readonly #judge = (event: Event): void => {
    const watch = this.#watch;
    if (!watch || !event.isTrusted || KEY_EVENTS.includes(event.type) !== (watch.gesture === "keys")) return;
    const { outcome } = watch.verdict;
    const completion = COMPLETED_BY[watch.gesture];
    if (outcome === "unseen") {
      const objection = objectionTo(() => this.#checkFirst(watch, event));
      watch.verdict = objection
        ? { outcome: "blocked", objection }
        : { outcome: completion ? "missed" : "passed" };
    } else if (outcome === "missed" && !watch.verdict.objection) {
      const objection = objectionTo(() => this.#checkLater(watch, event as MouseEvent));
      if (objection) watch.verdict = { outcome, objection };
      else if (event.type === completion && this.#isOnTarget(watch, event))
        watch.verdict = { outcome: "passed" };
    }
    if (watch.verdict.objection || (outcome === "missed" && this.#strays(watch, event))) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  };

  #checkFirst({ handle, gesture, pointer }: Watch, event: Event): void {
    const hit = gesture === "keys" ? activeElement(this.document) : this.#hitOf(event);
    if (handle === undefined) throw coveredBy(this.handles, hit ?? this.document.documentElement);
    const target = this.handles.verify(handle);
    if (gesture === "keys" ? !contains(target, hit) : !reaches(hit, target, pointer?.inside)) {
      throw coveredBy(this.handles, hit ?? this.document.documentElement);
    }
    checkPlace(target, pointer, event as MouseEvent);
    if (isDisabled(target)) throw new Objected({ reason: "disabled" });
  }

  /** Being pressed may change a control's label or open a menu over it. It may not move it to another row. */
  #checkLater(watch: Watch, event: MouseEvent): void {
    if (watch.handle === undefined) return;
    if (!this.#isOnTarget(watch, event)) {
      // The second half of a double click must not start on whatever the first half brought up.
      const hit = event.type === "pointerdown" && this.#hitOf(event);
      if (hit) throw coveredBy(this.handles, hit);
      return;
    }
    const { element, shown } = this.handles.get(watch.handle);
    checkPlace(element, watch.pointer, event);
    const now = identify(element);
    const isRelabelled = watch.gesture === "click" && now.name !== shown.name;
    // The first half of a double click may change a row's other words.
    const keepsLead = watch.gesture !== "click" && shown.pieces[0]?.text === now.pieces[0]?.text;
    const isMoved = !keepsLead && !this.handles.isInPlace(watch.handle);
    if (isMoved || (isRelabelled && this.handles.findAgain(watch.handle))) this.handles.verify(watch.handle);
  }

  /** When the target has moved since the press, the release must not work what has come to lie there. */
  #strays(watch: Watch, event: Event): boolean {
    const works = /click$/.test(event.type) || controlOf(this.#hitOf(event)) !== undefined;
    return works && !this.#isOnTarget(watch, event);
  }

  /** An ancestor that has captured the pointer gets the events that are meant for the target. */
  #isOnTarget({ handle, pointer }: Watch, event: Event): boolean {
    const target = handle === undefined ? undefined : this.handles.peek(handle)?.element;
    const { clientX: x, clientY: y } = event as MouseEvent;
    return (
      target !== undefined &&
      [this.#hitOf(event), elementAt(this.document, { x, y })].some((hit) =>
        reaches(hit, target, pointer?.inside),
      )
    );
  }

  /** From the window, an event inside a closed shadow root seems to be at its host. */
  #hitOf(event: Event): Element | undefined {
    const target = event.composedPath()[0] as Element;
    const { clientX: x, clientY: y } = event as MouseEvent;
    const under = elementAt(this.document, { x, y });
    return under && under.getRootNode() !== target.getRootNode() && contains(target, under) ? under : target;
  }
}

function checkPlace(
  target: Element,
  pointer: Pointer | undefined,
  { clientX: x, clientY: y }: MouseEvent,
): void {
  if (!pointer?.anchor) return;
  const isOff = (one: Point, other: Point): boolean =>
    Math.hypot(one.x - other.x, one.y - other.y) > MAX_DRIFT;
  if (isOff(centreOf(target), pointer.anchor)) throw new Objected({ reason: "stale", detail: "has moved" });
  // The browser may misplace an event in a frame that has just been laid out.
  if (isOff({ x, y }, pointer)) throw new Objected({ reason: "hidden" });
}

function objectionTo(check: () => void): Objection | undefined {
  try {
    inOneRead(check);
    return undefined;
  } catch (error) {
    // A check that could not be made is no licence to click.
    return error instanceof Objected ? error.objection : { reason: "stale", detail: "could not be checked" };
  }
}
