import type { Described } from "../protocol/page-engine.ts";
import { oneLine } from "../protocol/text.ts";
import type { Realm } from "./realm.ts";
import type { Target } from "./surface.ts";

const MAX_REFS = 50_000;
const MAX_SHOWN = { name: 100, text: 300, row: 60 };

/** The refs of one project. None is ever given twice, whatever the tab or the browser. */
export class Refs {
  readonly #targets = new Map<string, Target>();
  readonly #names = new WeakMap<Realm, Map<number, string>>();
  #count = 0;

  /** The ref of an element that is about to be shown to the agent. */
  name(target: Target): string {
    const names = this.#names.get(target.realm) ?? new Map<number, string>();
    const known = names.get(target.handle);
    const ref = known && this.#targets.has(known) ? known : `e${++this.#count}`;
    this.#names.set(target.realm, names.set(target.handle, ref));
    this.#targets.set(ref, target).delete(`e${this.#count - MAX_REFS}`);
    return ref;
  }

  find(ref: string): Target | undefined {
    return this.#targets.get(ref.trim().replace(/^@|^ref=/, ""));
  }

  /** `e4 button "Join"`. */
  label(target: Target): string {
    return `${this.name(target)} ${formatNode({ role: target.role, name: target.name, states: [] })}`;
  }

  /** The same with its value and states, and with its row unless `withRow` is false. */
  line(target: Target, withRow: boolean = true): string {
    return `${this.name(target)} ${formatNode(withRow ? target : { ...target, row: undefined })}`;
  }
}

/** Page text stays inside quotes, on one line, so that it cannot pose as a node or as words of ours. */
export function quote(text: string, max: number = MAX_SHOWN.name): string {
  return JSON.stringify(oneLine(text, max));
}

export function formatNode({ role, name, value, states, row }: Omit<Described, "handle">): string {
  const isProse = role === "text" || role === "row" || role === "listitem" || role === "article";
  const parts = [
    oneLine(role, 40),
    name && quote(name, isProse ? MAX_SHOWN.text : MAX_SHOWN.name),
    value && `= ${quote(value)}`,
    ...states.map((state) => oneLine(state, 20)),
    row && `in ${quote(row, MAX_SHOWN.row)}`,
  ];
  return parts.filter(Boolean).join(" ");
}
