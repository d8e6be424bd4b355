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

/** Listeners or timers that one line has added, and that are still there. */
export interface Registered {
  kind: "listener" | "timer";
  /** `resize on window`, or `setInterval`. */
  what: string;
  stack: string;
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
  watchRegistrations(): void;
  registrations(): Registered[];
  traitsOf(node: object): ElementTraits;
  stop(): void;
}
