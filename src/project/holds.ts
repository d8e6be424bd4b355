export interface Held {
  project: string;
  kind: "process" | "proxy";
  id: string;
}

/** Which `agnt run` wrappers use what a wrapper autostarted. What was started any other way is never held. */
export class Holds {
  readonly #entries = new Map<string, { held: Held; holders: Set<string> }>();

  /** Without a holder, someone wants it for its own sake, and it is no wrapper's to stop any more. */
  note(held: Held, holder: string | undefined, { started }: { started: boolean }): void {
    const key = keyOf(held);
    if (!holder) this.#entries.delete(key);
    else if (started && !this.#entries.has(key)) this.#entries.set(key, { held, holders: new Set([holder]) });
    else this.#entries.get(key)?.holders.add(holder);
  }

  holdersOf(held: Held): string[] {
    return [...(this.#entries.get(keyOf(held))?.holders ?? [])];
  }

  /** What nobody holds now that this holder has let go. */
  release(project: string, holder: string): Held[] {
    return [...this.#entries].flatMap(([key, { held, holders }]) => {
      if (held.project !== project || !holders.delete(holder) || holders.size > 0) return [];
      this.#entries.delete(key);
      return held;
    });
  }
}

function keyOf({ project, kind, id }: Held): string {
  return `${project}\0${kind}\0${id}`;
}
