import type { AgentProfile } from "../../agents/profiles.ts";
import { caretFollows, type Readiness, readinessOf, type Scene } from "../../agents/readiness.ts";
import type { Keyboard } from "./keyboard.ts";
import type { SceneReader } from "./scene.ts";

export const POLL_MS = 50;
/** Agents take an Enter that comes right after a paste for a part of it. */
const PAUSE_BEFORE_ENTER_MS = 250;
/** How long the user's keys may be kept back while the child draws the paste. */
const ECHO_MS = 2000;
/** How long an empty prompt must last before the paste counts as lost, and not as slow. */
const LOST_MS = 5000;
const STUCK_MS = 3000;

export const HOLDS = {
  dialog: "a dialog is open in the terminal",
  busy: "the agent is working",
  typing: "something is half typed in the terminal",
  unrecognised: "agnt does not recognise the terminal's screen",
  confirm: "it needs your confirmation in the terminal",
  menu: "agnt's menu is open",
  suspended: "the agent is suspended",
  unsubmitted: "it is typed, and waits for Enter in the terminal",
} as const;

/** Types one text, and presses Enter only while it can see that this submits that text and nothing else. */
export class Typist {
  /** Whether Enter has been pressed on the text in hand. */
  entered = false;

  constructor(
    private readonly profile: AgentProfile,
    private readonly reader: SceneReader,
    private readonly keyboard: Keyboard,
  ) {}

  scene(): Scene {
    return this.reader.read(this.keyboard.halfTyped);
  }

  readiness(): Readiness {
    return readinessOf(this.profile, this.scene());
  }

  /** True once the text was submitted; false when it has vanished without that. */
  async submit(text: string, hold: (reason: string | undefined) => void): Promise<boolean> {
    const { keyboard } = this;
    const before = { ...keyboard.count };
    this.entered = false;
    await keyboard.borrow(async () => {
      keyboard.paste(text);
      await Bun.sleep(PAUSE_BEFORE_ENTER_MS);
      for (const giveUp = Date.now() + ECHO_MS; Date.now() < giveUp; await Bun.sleep(POLL_MS)) {
        if (await this.#enterIfSafe(text)) return;
      }
    });

    // A dialog came between, or the child is slow. The user's Enter may answer the one or submit the other.
    let [seen, enters, emptySince] = [false, keyboard.count.enters, Date.now()];
    for (; !this.entered; await Bun.sleep(POLL_MS)) {
      const [readiness, showing] = [this.readiness(), caretFollows(text, this.scene())];
      if (seen && keyboard.count.enters > enters) return true;
      seen = readiness !== "dialog" && (showing || (seen && readiness !== "ready"));
      enters = keyboard.count.enters;
      // A program that does not echo shows nothing either way, so there only the user's Enter settles it.
      if (!this.profile.prompt && readiness !== "dialog" && keyboard.count.enters > before.enters)
        return true;
      if (readiness !== "ready" || !this.profile.prompt) emptySince = Date.now();
      if (Date.now() - emptySince > LOST_MS) return false;
      const userIsIdle = Date.now() - keyboard.lastKeyAt > ECHO_MS;
      if (showing && userIsIdle) await keyboard.borrow(() => this.#enterIfSafe(text));
      else hold(readiness === "dialog" ? HOLDS.dialog : HOLDS.unsubmitted);
    }
    return this.#taken(text, hold);
  }

  async #enterIfSafe(text: string): Promise<boolean> {
    const scene = this.scene();
    if (scene.quietMs < POLL_MS || !caretFollows(text, scene)) return false;
    this.keyboard.send("\r");
    this.entered = true;
    // Whatever follows must not reach the child in the same read.
    await Bun.sleep(POLL_MS);
    return true;
  }

  /** Enter is never pressed twice: the second might land on the dialog that the first one raised. */
  async #taken(text: string, hold: (reason: string | undefined) => void): Promise<true> {
    const stuckAt = Date.now() + STUCK_MS;
    while (this.profile.prompt && this.#stillInInput(text)) {
      hold(Date.now() > stuckAt ? HOLDS.unsubmitted : undefined);
      await Bun.sleep(POLL_MS);
    }
    return true;
  }

  /** A program that reads lines leaves the text where it was, and moves the cursor to the next row. */
  #stillInInput(text: string): boolean {
    const scene = this.scene();
    return caretFollows(text, { ...scene, carets: scene.carets.filter(({ before }) => before !== "") });
  }
}
