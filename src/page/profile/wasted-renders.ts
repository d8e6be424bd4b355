import type { WastedRenders } from "../../core/tabs/page-profile.ts";

/** The renders that changed nothing, by their components, in whichever framework. */

const MAX = { depth: 6, values: 300, components: 50 };

export type Wasted = Map<unknown, WastedRenders>;
export type Described = Omit<WastedRenders, "count" | "ms">;

/** False where there is no room for another component. `describe` is called for a component's first render. */
export function addRender(found: Wasted, type: unknown, ms: number, describe: () => Described): boolean {
  if (!found.has(type) && found.size >= MAX.components) return false;
  const known = found.get(type) ?? { ...describe(), count: 0, ms: 0 };
  found.set(type, { ...known, count: known.count + 1, ms: known.ms + ms });
  return true;
}

/** The props that are new objects with the old content. Nothing, if one has really changed. */
export function renewedProps(
  is: Record<string, unknown>,
  was: Record<string, unknown>,
): string[] | undefined {
  const changed = Object.keys({ ...is, ...was }).filter((name) => !Object.is(is[name], was[name]));
  const budget = { left: MAX.values };
  return changed.every((name) => isAlike(is[name], was[name], MAX.depth, budget)) ? changed : undefined;
}

function isAlike(a: unknown, b: unknown, depth: number, budget: { left: number }): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a === "function") return typeof b === "function" && String(a) === String(b);
  if (!isPlain(a) || !isPlain(b) || depth === 0 || budget.left-- <= 0) return false;
  if (a.$$typeof) return a.type === b.type && a.key === b.key && isAlike(a.props, b.props, depth - 1, budget);
  return Object.keys({ ...a, ...b }).every((key) => isAlike(a[key], b[key], depth - 1, budget));
}

function isPlain(value: unknown): value is Record<string, unknown> {
  return (
    Array.isArray(value) ||
    (typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype)
  );
}
