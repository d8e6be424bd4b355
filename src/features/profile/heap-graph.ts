/** Reads a heap snapshot as a graph. */

/** V8's format: flat lists of numbers, whose fields `meta` names. */
export interface HeapSnapshot {
  snapshot: {
    meta: {
      node_fields: string[];
      edge_fields: string[];
      node_types: [string[]];
      edge_types: [string[]];
      location_fields: string[];
    };
  };
  nodes: number[];
  edges: number[];
  locations: number[];
  strings: string[];
}

/** Lines and columns count from 0. */
export interface FunctionPlace {
  scriptId: number;
  lineNumber: number;
  columnNumber: number;
}

const APP_VALUE = /^(?:object|closure|string|concatenated string|sliced string|regexp)$/;
const NAMED_EDGE = /^(?:property|context|shortcut)$/;

export class Graph {
  readonly size: number;
  readonly #firstEdge: Uint32Array;
  readonly #offsets: Record<string, number>;
  /** The script of each closure, and of the contexts that closures were made in. */
  readonly #scripts = new Map<number, number>();
  /** For each closure, where its place begins in the snapshot's `locations`. */
  readonly #locations = new Map<number, number>();

  constructor(private readonly heap: HeapSnapshot) {
    const { node_fields, location_fields } = heap.snapshot.meta;
    this.#offsets = Object.fromEntries(node_fields.map((name, at) => [name, at]));
    this.size = heap.nodes.length / node_fields.length;
    this.#firstEdge = new Uint32Array(this.size + 1);
    for (let node = 0; node < this.size; node++)
      this.#firstEdge[node + 1] = (this.#firstEdge[node] as number) + this.field(node, "edge_count");
    const [index, script] = ["object_index", "script_id"].map((name) => location_fields.indexOf(name)) as [
      number,
      number,
    ];
    for (let at = 0; at < heap.locations.length; at += location_fields.length) {
      const [node, id] = [
        (heap.locations[at + index] as number) / node_fields.length,
        heap.locations[at + script] as number,
      ];
      if (this.typeOf(node) !== "closure") continue;
      this.#locations.set(node, at);
      for (
        let one: number | undefined = node;
        one !== undefined && !this.#scripts.has(one);
        one = this.#outerScope(one)
      )
        this.#scripts.set(one, id);
    }
  }

  field(node: number, name: string): number {
    return this.heap.nodes[
      node * this.heap.snapshot.meta.node_fields.length + (this.#offsets[name] as number)
    ] as number;
  }

  typeOf(node: number): string {
    return this.heap.snapshot.meta.node_types[0][this.field(node, "type")] as string;
  }

  nameOf(node: number): string {
    return this.heap.strings[this.field(node, "name")] as string;
  }

  scriptOf(node: number): number | undefined {
    return this.#scripts.get(node);
  }

  /** Where a closure's function is written. */
  placeOf(node: number): FunctionPlace | undefined {
    const at = this.#locations.get(node);
    if (at === undefined) return undefined;
    const { locations, snapshot } = this.heap;
    const read = (name: string): number =>
      locations[at + snapshot.meta.location_fields.indexOf(name)] as number;
    return { scriptId: read("script_id"), lineNumber: read("line"), columnNumber: read("column") };
  }

  /** What the `WeakRef`s refer to that are in properties of this name. */
  weaklyHeldAs(name: string): Set<number> {
    const held = new Set<number>();
    for (let edge = 0; edge < this.heap.edges.length / 3; edge++) {
      if (this.edgeName(edge) !== name) continue;
      const ref = this.#target(edge);
      for (let own = this.#firstEdge[ref] as number; own < (this.#firstEdge[ref + 1] as number); own++)
        if (this.#edgeType(own) === "weak") held.add(this.#target(own));
    }
    return held;
  }

  isDetached(node: number): boolean {
    return (
      this.typeOf(node) === "native" &&
      this.field(node, "detachedness") === 2 &&
      /^(?:Detached )?(?:<|HTML|SVG)/.test(this.nameOf(node))
    );
  }

  /** As against what the engine keeps for itself, such as a compiled function's constants. */
  isAppValue(node: number, parents: Int32Array): boolean {
    const isInternal = (one: number): boolean =>
      /^(?:code|hidden|object shape|synthetic)$/.test(this.typeOf(one));
    return (
      APP_VALUE.test(this.typeOf(node)) &&
      !this.nameOf(node).startsWith("system /") &&
      !isInternal(parents[node] as number)
    );
  }

  /** A part of the browser that scripts cannot reach, such as an element's list of listeners. */
  isBrowsers(node: number): boolean {
    return /^(?:blink::|InternalNode|C\+\+)/.test(this.nameOf(node));
  }

  isNameable(node: number): boolean {
    return /^(?:object|closure|native|synthetic)$/.test(this.typeOf(node));
  }

  /** A string's name is its text, which may be a secret. */
  kindOf(node: number): string {
    const type = this.typeOf(node);
    return type.includes("string")
      ? "string"
      : type === "closure"
        ? "function"
        : (/^(?:Detached )?(<?[\w$-]+)/.exec(this.nameOf(node))?.[1]?.replace(/^<.*/, "$&>") ?? type);
  }

  edgeName(edge: number): string | undefined {
    return NAMED_EDGE.test(this.#edgeType(edge))
      ? this.heap.strings[this.heap.edges[edge * 3 + 1] as number]
      : undefined;
  }

  /** Breadth first from the root, so that each node's parent is on its shortest path. */
  walk(ignored: Set<number>): { parents: Int32Array; edgeTo: Int32Array; order: number[] } {
    const [parents, edgeTo, order] = [new Int32Array(this.size).fill(-1), new Int32Array(this.size), [0]];
    parents[0] = 0;
    // Marked as reached, so that the walk never enters agnt's globals.
    for (let edge = 0; edge < this.heap.edges.length / 3; edge++)
      if (/^(?:<symbol agnt\.|__devtool|agntEngine$)/.test(this.edgeName(edge) ?? ""))
        parents[this.#target(edge)] = 0;
    // The browser's own references come last, since a path through the page's scripts says more.
    const browsers: number[] = [];
    for (let at = 0; at < order.length; at++) {
      const node = order[at] as number;
      for (let edge = this.#firstEdge[node] as number; edge < (this.#firstEdge[node + 1] as number); edge++) {
        const to = this.#target(edge);
        if (
          parents[to] !== -1 ||
          this.#edgeType(edge) === "weak" ||
          ignored.has(this.#scripts.get(to) ?? -1) ||
          this.#isIgnored(edge)
        )
          continue;
        [parents[to], edgeTo[to]] = [node, edge];
        (this.isBrowsers(to) ? browsers : order).push(to);
      }
      if (at === order.length - 1) for (const waiting of browsers.splice(0)) order.push(waiting);
    }
    return { parents, edgeTo, order };
  }

  /** What is kept for the console, and a WeakMap's values, which last only as long as their keys. */
  #isIgnored(edge: number): boolean {
    if (this.#edgeType(edge) !== "internal") return false;
    return /DevTools console|part of key/.test(
      this.heap.strings[this.heap.edges[edge * 3 + 1] as number] as string,
    );
  }

  #outerScope(node: number): number | undefined {
    for (let edge = this.#firstEdge[node] as number; edge < (this.#firstEdge[node + 1] as number); edge++) {
      const name =
        this.#edgeType(edge) === "internal" ? this.heap.strings[this.heap.edges[edge * 3 + 1] as number] : "";
      if (
        (name === "context" || name === "previous") &&
        this.nameOf(this.#target(edge)).startsWith("system / Context")
      )
        return this.#target(edge);
    }
    return undefined;
  }

  #edgeType(edge: number): string {
    return this.heap.snapshot.meta.edge_types[0][this.heap.edges[edge * 3] as number] as string;
  }

  #target(edge: number): number {
    return (this.heap.edges[edge * 3 + 2] as number) / this.heap.snapshot.meta.node_fields.length;
  }
}
