import type { KeyInput, Protocol } from "puppeteer-core";
import { CdpKeyboard } from "puppeteer-core/internal/cdp/Input.js";
import { Failure } from "../../protocol/failure.ts";
import type { Gesture, Point, Verdict } from "../../protocol/page-engine.ts";
import type { Aimed, ClickKind, Target } from "../surface.ts";
import type { ManagedTab } from "./tab.ts";
import { ANSWER_MS } from "./tab-state.ts";

/** For widgets that listen for keys, a short text is typed key by key. A longer one goes in at once, but for its last key. */
const TYPED_TAIL = /^\P{Cc}{0,8}$|\P{Cc}?$/u;
const DRAG_STEPS = 6;
/** On macOS the system, not the browser, turns these shortcuts into commands. */
const EDITING_COMMANDS: Record<string, string> = {
  a: "selectAll",
  c: "copy",
  v: "paste",
  x: "cut",
  z: "undo",
};

type MouseEvent = Omit<Protocol.Input.DispatchMouseEventRequest, "x" | "y">;

/** The pointer and keyboard of a managed tab. What it sends is as real to the page as a person's input. */
export class RealInput {
  constructor(private readonly tab: ManagedTab) {}

  async click(target: Aimed, kind: ClickKind, ready: () => Promise<void>): Promise<Verdict> {
    await this.move(target.point);
    return this.#guarded(target, kind, async () => {
      await ready();
      await this.clickAt(target.point, kind);
    });
  }

  async clickAt(point: Point, kind: ClickKind): Promise<void> {
    const button = kind === "right" ? "right" : "left";
    for (const clickCount of kind === "double" ? [1, 2] : [1]) {
      // Sent together, so that the page has no time to change between the two.
      await Promise.all([
        this.#mouse(point, { type: "mousePressed", button, clickCount }),
        this.#mouse(point, { type: "mouseReleased", button, clickCount }),
      ]);
    }
  }

  move(point: Point): Promise<void> {
    return this.#mouse(point, { type: "mouseMoved" });
  }

  /** `destination` is asked only once the drag has begun, since it may have to scroll. */
  async drag(source: Aimed, ready: () => Promise<void>, destination: () => Promise<Point>): Promise<Verdict> {
    const held = { button: "left", buttons: 1, clickCount: 1 } as const;
    let at = source.point;
    await this.move(at);
    const verdict = await this.#guarded(source, "drag", async () => {
      await ready();
      await this.#mouse(at, { type: "mousePressed", ...held });
    });
    try {
      if (verdict.outcome !== "passed") return verdict;
      const from = { x: at.x + 6, y: at.y + 6 };
      await this.#mouse(from, { type: "mouseMoved", ...held });
      const to = await destination();
      // The last place comes twice: a drop zone accepts only after it has seen a move inside itself.
      for (let step = 1; step <= DRAG_STEPS + 1; step++) {
        const share = Math.min(1, step / DRAG_STEPS);
        at = { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
        await this.#mouse(at, { type: "mouseMoved", ...held });
      }
      return verdict;
    } finally {
      await this.#mouse(at, { type: "mouseReleased", ...held, buttons: 0 });
    }
  }

  async type(target: Target, text: string, submit: boolean): Promise<Verdict> {
    const keyboard = this.#keyboard();
    const byKeys = await target.realm.call("beginTyping", target.handle, text);
    const tail = [...(TYPED_TAIL.exec(text)?.[0] ?? "")];
    const head = text.slice(0, text.length - tail.join("").length);
    const strokes = [
      ...(head ? [() => keyboard.sendCharacter(head)] : []),
      ...tail.map((character) => () => keyboard.type(character)),
    ];
    const [first = () => keyboard.press("Delete"), ...rest] = strokes;
    // Only the first stroke is guarded: a field may pass the focus on, as those of a one-time code do.
    const verdict: Verdict = byKeys
      ? await this.#guarded(target, "keys", () => this.#send(first))
      : { outcome: "passed" };
    if (verdict.outcome === "blocked") return verdict;
    for (const stroke of byKeys ? rest : []) await this.#send(stroke);
    if (submit) await this.press(["Enter"]);
    return { outcome: "passed" };
  }

  async press(chord: KeyInput[], target?: Target): Promise<Verdict> {
    const keyboard = this.#keyboard();
    const isShortcut = chord.length === 2 && (chord[0] === "Meta" || chord[0] === "Control");
    const strike = async (): Promise<void> => {
      for (const key of chord) {
        const command = isShortcut ? EDITING_COMMANDS[key] : undefined;
        await this.#send(() => keyboard.down(key, { commands: command ? [command] : [] }));
      }
      for (const key of chord.toReversed()) await this.#send(() => keyboard.up(key));
    };
    if (target) return this.#guarded(target, "keys", strike);
    await strike();
    return { outcome: "passed" };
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
      verdicts = [realm, ...fenced].map((each) => each.call("verdict").catch(leftAfterInput));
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
