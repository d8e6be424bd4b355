import type { KeyInput } from "puppeteer-core";
import { _keyDefinitions } from "puppeteer-core/internal/common/USKeyboardLayout.js";
import { UsageFailure } from "../../protocol/failure.ts";
import { nearest } from "../../protocol/text.ts";

const NAMES = Object.keys(_keyDefinitions) as KeyInput[];
const ALIASES: Record<string, KeyInput> = {
  ...{
    ctrl: "Control",
    cmd: "Meta",
    command: "Meta",
    option: "Alt",
    esc: "Escape",
    return: "Enter",
    del: "Delete",
  },
  ...{ up: "ArrowUp", down: "ArrowDown", left: "ArrowLeft", right: "ArrowRight" },
};

/** The keys of a chord like `Control+Shift+a`, in the order in which they go down. */
export function parseChord(chord: string): KeyInput[] {
  const parts = chord.length === 1 ? [chord] : chord.split(/(?<!^|\+)\+/);
  const isShortcut = parts.length > 1 && !parts.some((part) => /^shift$/i.test(part));
  return parts.map((part) => {
    const lower = part.toLowerCase();
    const exact = part.length === 1 ? NAMES.find((name) => name === (isShortcut ? lower : part)) : undefined;
    const key =
      exact ??
      (Object.hasOwn(ALIASES, lower) ? ALIASES[lower] : NAMES.find((name) => name.toLowerCase() === lower));
    if (key) return key;
    const named = NAMES.filter((name) => name.length > 1);
    throw new UsageFailure(
      `No key is named ${JSON.stringify(part)}. Did you mean ${nearest(part, named)}? For text, use type.`,
    );
  });
}
