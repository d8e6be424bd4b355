import { useLayoutEffect, useReducer } from "preact/hooks";

/** State that lives outside the components, so that `__devtool` functions can change it too. */
export class Store<State extends object> {
  readonly #listeners = new Set<(state: State) => void>();

  constructor(public state: State) {}

  set(change: Partial<State>): void {
    this.state = { ...this.state, ...change };
    for (const listener of this.#listeners) listener(this.state);
  }

  subscribe(listener: (state: State) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useStore<State extends object>(store: Store<State>): State {
  const [, rerender] = useReducer((count: number, _: unknown) => count + 1, 0);
  useLayoutEffect(() => store.subscribe(rerender), [store]);
  return store.state;
}

const FORMAT = 1;

/** A store that outlives a reload. Storage may be full or forbidden; then it lasts as long as the document. */
export function savedStore<State extends object>(
  area: "localStorage" | "sessionStorage",
  name: string,
  initial: State,
): Store<State> {
  const key = `__agnt:${name}`;
  const store = new Store(initial);
  try {
    const saved = JSON.parse(window[area].getItem(key) ?? "{}");
    if (saved.version === FORMAT) store.set(saved.state);
  } catch {}
  store.subscribe((state) => {
    try {
      window[area].removeItem(key);
      if (JSON.stringify(state) === JSON.stringify(initial)) return;
      // The words first, so that they survive where the pictures do not fit.
      const withoutImages = (field: string, value: unknown): unknown =>
        field === "image" ? undefined : value;
      for (const replacer of [withoutImages, undefined]) {
        window[area].setItem(key, JSON.stringify({ version: FORMAT, state }, replacer));
      }
    } catch {}
  });
  return store;
}

export function hasSaved(name: string): boolean {
  try {
    return sessionStorage.getItem(`__agnt:${name}`) !== null;
  } catch {
    return false;
  }
}
