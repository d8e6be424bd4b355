import type { Following } from "../../core/tabs/page-profile.ts";
import { type FunctionPlace, Graph, type HeapSnapshot } from "./heap-graph.ts";

/** Finds what a page's heap keeps of two periods, and what holds it. */

/** Objects that were made in both periods and are all kept by one older object. */
export interface Growth {
  holder: number;
  /** The names that lead to the holder from a global or a closure, outermost first. */
  path: string[];
  /** The script of the closure or module on that path. */
  scriptId?: number;
  /** The commonest kind: `Object`, `Detached <div>`. */
  kind: string;
  count: number;
  detached: number;
  bytes: number;
}

/** One function of which both periods left closures behind, as a callback that is never taken back does. */
export interface KeptFunction extends FunctionPlace, Pick<Growth, "holder" | "path" | "count"> {
  /** The class of the nearest new object that holds it, such as `ResizeObserver`. */
  keeper?: string;
  /** The kept functions through which it is reached. */
  within: KeptFunction[];
}

const MAX_PATH = 5;
const KEEPER =
  /^(?:blink::)?(?:V8)?(\w*(?:Observer|Socket|Source|Channel|Worker|EventListener))(?:Callback)?$/;
/** A leak keeps about as much of each period. A framework keeps much of its last render, and scraps of earlier ones. */
const MAX_IMBALANCE = 2;

export function idsOf({ snapshot, nodes }: HeapSnapshot): Set<number> {
  const { node_fields } = snapshot.meta;
  const ids = new Set<number>();
  for (let at = node_fields.indexOf("id"); at < nodes.length; at += node_fields.length)
    ids.add(nodes[at] as number);
  return ids;
}

/**
 * `before` and `between` are the ids in the snapshots from before each period, and `repeats` is how often a period
 * took the steps. State that is only replaced has nothing left from the first period. Nothing counts that is reached
 * only through a script in `ignored`.
 */
export function growthIn(
  heap: HeapSnapshot,
  before: Set<number>,
  between: Set<number>,
  repeats: number,
  ignored: Set<number>,
): { objects: Growth[]; functions: KeptFunction[] } {
  const graph = new Graph(heap);
  const { parents, edgeTo, order } = graph.walk(ignored);
  const isOld = (node: number): boolean => before.has(graph.field(node, "id"));
  const holders = new Int32Array(graph.size);
  const groups = new Map<number, { first: number[]; later: number; bytes: number; detached: number }>();
  for (const node of order) {
    const parent = parents[node] as number;
    // An array's or a map's store is replaced as it grows, and belongs to its owner.
    holders[node] = isOld(node) && graph.isNameable(node) ? node : (holders[parent] as number);
    if (isOld(node) || graph.typeOf(node) === "code") continue;
    const group = groups.get(holders[node] as number) ?? { first: [], later: 0, bytes: 0, detached: 0 };
    groups.set(holders[node] as number, group);
    group.bytes += graph.field(node, "self_size");
    const isDetached = graph.isDetached(node);
    if (!isDetached && !graph.isAppValue(node, parents)) continue;
    if (!between.has(graph.field(node, "id"))) group.later++;
    else group.first.push(node);
    group.detached += Number(isDetached && between.has(graph.field(node, "id")));
  }
  const runs = 2 * repeats;
  const isSteady = (first: number, later: number): boolean =>
    Math.min(first, later) >= repeats && Math.max(later / first, first / later) <= MAX_IMBALANCE;
  const lineage = (node: number): number[] => {
    const nodes: number[] = [];
    for (let at = node; at !== 0; at = parents[at] as number) nodes.push(at);
    return nodes;
  };
  const pathTo = (holder: number): Pick<Growth, "holder" | "path" | "scriptId"> => {
    const path: string[] = [];
    for (const node of lineage(holder)) {
      // A variable with any element in it leads to all that the browser keeps for the document.
      if (graph.isBrowsers(node) && path.length === 0) break;
      const [name, scriptId] = [graph.edgeName(edgeTo[node] as number), graph.scriptOf(node)];
      if (graph.nameOf(node).startsWith("Window")) return { holder, path: ["window", ...path] };
      if (scriptId !== undefined) return { holder, path, scriptId };
      if (name && path.unshift(name) === MAX_PATH) break;
    }
    return { holder, path };
  };

  const objects = [...groups].flatMap(([holder, { first, later, bytes, detached }]): Growth[] => {
    if (!isSteady(first.length, later)) return [];
    const kinds = Map.groupBy(first, (node) => graph.kindOf(node));
    const [kind = ""] = [...kinds].sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
    const count = (first.length + later) / runs;
    return [{ ...pathTo(holder), kind, count, detached: detached / repeats, bytes: bytes / runs }];
  });

  const followed = graph.weaklyHeldAs("agntFollows" satisfies keyof Following);
  const keyOf = (node: number): string | undefined => JSON.stringify(graph.placeOf(node));
  const closures = Map.groupBy(
    order.filter((node) => !isOld(node) && graph.placeOf(node)),
    keyOf,
  );
  const functions = new Map<string | undefined, KeptFunction>();
  // In the walk's order, a function comes after those through which it is reached.
  for (const [key, same] of closures) {
    const first = same.filter((node) => between.has(graph.field(node, "id")));
    if (!isSteady(first.length, same.length - first.length)) continue;
    const node = first[0] as number;
    const way = lineage(node);
    if (way.some((one) => followed.has(one))) continue;
    const fresh = way.slice(1, way.indexOf(holders[node] as number));
    functions.set(key, {
      ...pathTo(holders[node] as number),
      ...(graph.placeOf(node) as FunctionPlace),
      count: same.length / runs,
      keeper: fresh.map((one) => KEEPER.exec(graph.nameOf(one))?.[1]).find(Boolean),
      within: way.flatMap((one) => functions.get(keyOf(one)) ?? []),
    });
  }
  return { objects, functions: [...functions.values()] };
}
