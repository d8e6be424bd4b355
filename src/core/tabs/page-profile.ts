/** What `page/profile/` tells the daemon. */

/** Where a component or an element was written, as far as its framework knows. */
export type Clues = unknown[];

/** The renders of one component that changed nothing. */
export interface WastedRenders {
  component: string;
  count: number;
  /** Their time, with all that they rendered in turn. */
  ms: number;
  /** The props that were new but equal. With none, only its parent rendered. */
  props: string[];
  clues: Clues;
}

/** In a heap snapshot, this property leads to a callback that is counted among the `Registered`. */
export interface Following {
  agntFollows: WeakRef<object>;
}

/** A timer, or the time from a message to the next one that comes back. A timer's end may be still to come. */
export interface Wait {
  kind: "timer" | "socket" | "worker";
  start: number;
  end?: number;
  stack: string;
}

/** The times are by the page's clock, which reads `now`. */
export interface Waits {
  now: number;
  waits: Wait[];
  /** When new text appeared after an input. */
  changes: number[];
}

/** Listeners or timers that one line has added, or elements of one kind, that are still there. */
export interface Registered {
  kind: "listener" | "timer" | "element";
  /** `resize on window`, `setInterval`, or `div.toast in body`. */
  what: string;
  stack: string;
  clues?: Clues;
  count: number;
}

export interface ElementTraits {
  /** `img.hero`. */
  name: string;
  /** Values of its attributes by which it may be found in a template. */
  values: string[];
  clues: Clues;
}

export interface PageProfiler {
  watchRenders(): void;
  takeRenders(): WastedRenders[];
  hasUnwatchedComponents(): boolean;
  watchRegistrations(): void;
  registrations(): Registered[] | undefined;
  /** `caller` finds in a stack the place that began a wait. Without one, the wait is not the app's. */
  watchWaits(caller: RegExp): void;
  waits(): Waits | undefined;
  traitsOf(node: object): ElementTraits;
  stop(): void;
}
