import { nearest } from "../../protocol/text.ts";
import { Mistake, type Setting } from "./document.ts";

/** Readers of a setting's value, each of which throws a `Mistake` that says what belongs there. */

export function text({ name, line, values }: Setting): string {
  const [value] = values;
  if (values.length === 1 && value !== null && !String(value).includes("\0")) return String(value);
  throw new Mistake(line, `${name} takes one value, in quotes`);
}

export function texts(setting: Setting): string[] {
  if (setting.children.length > 0)
    throw new Mistake(setting.line, `${setting.name} takes its values on its own line, each in quotes`);
  return setting.values.map((value) => text({ ...setting, values: [value] }));
}

/** A bare name means true. */
export function flag({ name, line, values }: Setting): boolean {
  const word = values.length === 0 ? "true" : values.join(" ").toLowerCase();
  if (word === "true" || word === "false") return word === "true";
  throw new Mistake(line, `${name} takes true or false`);
}

export function integer(min: number, max: number): (setting: Setting) => number {
  return ({ name, line, values }) => {
    const value = /^\d+$/.test(values.join(" ")) ? Number(values[0]) : NaN;
    if (value >= min && value <= max) return value;
    throw new Mistake(line, `${name} takes a whole number from ${min} to ${max}`);
  };
}

export function oneOf<const Choice extends string>(...choices: Choice[]): (setting: Setting) => Choice {
  return (setting) => {
    const choice = choices.find((word) => word === text(setting).toLowerCase());
    if (choice) return choice;
    throw new Mistake(setting.line, `${setting.name} takes one of ${choices.join(", ")}`);
  };
}

export function variables({ name, line, values, children }: Setting): Record<string, string> {
  if (values.length > 0) throw new Mistake(line, `${name} takes a block, like ${name} { PORT "3000"; }`);
  return Object.fromEntries(children.map((child) => [child.name, text(child)]));
}

type Readers = Record<string, (setting: Setting) => unknown>;
type Read<Keys extends Readers> = { [Key in keyof Keys]?: ReturnType<Keys[Key]> };

/** `auto-start`, `auto_start` and `autoStart` all spell `autostart`. */
function spells(name: string, key: string): boolean {
  const letters = (word: string): string => word.replace(/[-_]/g, "").toLowerCase();
  return letters(name) === letters(key);
}

/** A block's settings by their keys. Lists and variables that are given twice add up; an unknown key is a warning. */
export function block<Keys extends Readers>(
  settings: readonly Setting[],
  keys: Keys,
  warnings: Mistake[],
): Read<Keys> {
  const read: Record<string, unknown> = {};
  for (const setting of settings) {
    const key = Object.keys(keys).find((known) => spells(setting.name, known));
    if (!key) {
      const guess = nearest(setting.name, Object.keys(keys))?.replace(/[A-Z]/g, "-$&").toLowerCase();
      warnings.push(
        new Mistake(
          setting.line,
          `${JSON.stringify(setting.name)} is unknown and ignored (the nearest key is ${guess})`,
        ),
      );
      continue;
    }
    const [before, value] = [read[key], keys[key]?.(setting)];
    if (Array.isArray(before)) for (const item of value as unknown[]) before.push(item);
    else if (before instanceof Object) Object.assign(before, value);
    else if (before === undefined || before === value) read[key] = value;
    else throw new Mistake(setting.line, `${setting.name} is given twice; remove one`);
  }
  return read as Read<Keys>;
}
