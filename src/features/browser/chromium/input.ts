import type { KeyInput, Protocol } from "puppeteer-core";
import { CdpKeyboard } from "puppeteer-core/internal/cdp/Input.js";
import type { Gesture, Modifier, Point, Verdict } from "../../../core/tabs/page-engine.ts";
import type { Aimed, Input, NamedKey, Target } from "../../../core/tabs/tab.ts";
import type { ClickKind } from "../../../core/timeline/kinds/step.ts";
import { Failure } from "../../../lib/failure.ts";
import type { DebuggedTab } from "./tab-state.ts";
import { ANSWER_MS } from "./tab-state.ts";

/** On macOS the system, not the browser, turns these shortcuts into commands. */
const EDITING_COMMANDS: Record<string, string> = {
  a: "selectAll",
  c: "copy",
  v: "paste",
  x: "cut",
  z: "undo",
};
const MODIFIER_BITS: Record<Modifier, number> = { Alt: 1, Control: 2, Meta: 4, Shift: 8 };
const PASSED: Verdict = { outcome: "passed" };

type MouseEvent = Omit<Protocol.Input.DispatchMouseEventRequest, "x" | "y">;

/** The pointer and keyboard of a managed tab. What it sends is as real to the page as a person's input. */
export class RealInput implements Input {
  /** For a recording, which draws the pointer. */
  onPointer?: (point: Point, isPress: boolean) => void;

  constructor(private readonly tab: DebuggedTab) {}

  async click(
    target: Aimed,
    kind: ClickKind,
    ready: () => Promise<void>,
    modifiers: Modifier[] = [],
  ): Promise<Verdict> {
    await this.move(target.point);
    const keyboard = this.#keyboard();
    return this.#guarded(target, kind, async () => {
      await ready();
      for (const key of modifiers) await this.#send(() => keyboard.down(key));
      await this.clickAt(target.point, kind, modifiers);
      for (const key of modifiers.toReversed()) await this.#send(() => keyboard.up(key));
    });
  }

  async clickAt(point: Point, kind: ClickKind, held: Modifier[] = []): Promise<void> {
    const button = kind === "right" ? "right" : "left";
    const modifiers = held.reduce((bits, key) => bits | MODIFIER_BITS[key], 0);
    for (const clickCount of kind === "double" ? [1, 2] : [1]) {
      // Sent together, so that the page has no time to change between the two.
      await Promise.all([
        this.#mouse(point, { type: "mousePressed", button, clickCount, modifiers }),
        this.#mouse(point, { type: "mouseReleased", button, clickCount, modifiers }),
      ]);
    }
  }

  move(point: Point): Promise<void> {
    return this.#mouse(point, { type: "mouseMoved" });
  }

  hover({ point }: Aimed): Promise<void> {
    return this.move(point);
  }

  async drag(source: Aimed, ready: () => Promise<void>, route: AsyncIterable<Point>): Promise<Verdict> {
    const held = { button: "left", buttons: 1, clickCount: 1 } as const;
    let at = source.point;
    await this.move(at);
    const verdict = await this.#guarded(source, "drag", async () => {
      await ready();
      await this.#mouse(at, { type: "mousePressed", ...held });
    });
    try {
      if (verdict.outcome !== "passed") return verdict;
      for await (at of route) await this.#mouse(at, { type: "mouseMoved", ...held });
      return verdict;
    } finally {
      await this.#mouse(at, { type: "mouseReleased", ...held, buttons: 0 });
    }
  }

  insert(_: unknown, text: string, target: Target | undefined, ready: Promise<void>): Promise<Verdict> {
    // A failure may come before anything waits for it.
    ready.catch(() => {});
    return this.#keys(target, async () => {
      await ready;
      await this.#send(() => this.#keyboard().sendCharacter(text));
    });
  }

  press(_: unknown, chord: NamedKey[], target?: Target): Promise<Verdict> {
    const keyboard = this.#keyboard();
    const names = chord.map(({ name }) => name as KeyInput);
    const isShortcut = names.length === 2 && (names[0] === "Meta" || names[0] === "Control");
    return this.#keys(target, async () => {
      // A character that the keyboard has no key for.
      if (chord[0]?.code === "") return this.#send(() => keyboard.sendCharacter(names.join("")));
      for (const key of names) {
        const command = isShortcut ? EDITING_COMMANDS[key] : undefined;
        await this.#send(() => keyboard.down(key, { commands: command ? [command] : [] }));
      }
      for (const key of names.toReversed()) await this.#send(() => keyboard.up(key));
    });
  }

  #keys(target: Target | undefined, strike: () => Promise<void>): Promise<Verdict> {
    return target ? this.#guarded(target, "keys", strike) : strike().then(() => PASSED);
  }

  /** A new one each time, so that no key stays down after a dialog cut a chord short. */
  #keyboard(): CdpKeyboard {
    return new CdpKeyboard(this.tab.session as never);
  }

  async #guarded(
    target: Target & Partial<Aimed>,
    gesture: Gesture,
    input: () => Promise<void>,
  ): Promise<Verdict> {
    const { realm, handle, local } = target;
    const fenced = gesture === "keys" ? [] : realm.ancestors;
    let verdicts: Promise<Verdict>[];
    try {
      await realm.call("guard", handle, gesture, gesture === "keys" ? undefined : local);
      await Promise.all(fenced.map((outer) => outer.call("fence")));
      await input();
    } finally {
      verdicts = [realm, ...fenced].map((each) =>
        each.call("verdict", gesture === "keys" ? handle : undefined).catch(leftAfterInput),
      );
    }
    const { state } = this.tab;
    const all = Promise.all(verdicts);
    if (await state.until(() => state.navigating, ANSWER_MS, all)) return { outcome: "passed" };
    const [own, ...outer] = await all;
    return outer.some(({ outcome }) => outcome === "blocked") ? { outcome: "blocked" } : (own as Verdict);
  }

  async #mouse(point: Point, event: MouseEvent): Promise<void> {
    const pan = this.tab.screen?.device ? (await (await this.tab.top()).call("state")).pan : { x: 0, y: 0 };
    const place = { x: point.x - pan.x, y: point.y - pan.y };
    this.onPointer?.(place, event.type === "mousePressed");
    await this.#send(() => this.tab.session.send("Input.dispatchMouseEvent", { ...event, ...place }));
  }

  async #send(command: () => Promise<unknown>): Promise<void> {
    this.tab.state.check();
    await this.tab.ask(command()).catch((error) => {
      // Input that closes its own window is never acknowledged.
      if (!/closed/i.test(error.message)) throw error;
    });
  }
}

/** A document that is gone, or held by a dialog, took the input. */
function leftAfterInput(error: unknown): Verdict {
  if (error instanceof Failure) return { outcome: "passed" };
  throw error;
}
