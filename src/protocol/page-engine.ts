/** What the daemon may ask of the engine that runs in each document. Coordinates are that document's own. */

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Box extends Point, Size {}

export interface DocumentState {
  url: string;
  title: string;
  viewport: Size;
  dpr: number;
  scroll: Point;
  content: Size;
  /** How far a phone's screen is panned over a layout that is too wide for it. */
  pan: Point;
}

/** An element as the agent is shown it. Its handle stands for it only while it stays the same thing. */
export interface Described {
  handle: number;
  role: string;
  name: string;
  value?: string;
  states: string[];
  /** The text of the row, item or dialog around it. */
  row?: string;
}

/** What `observe_actions` and `vision_click` weigh besides the name. */
export interface Clues {
  /** Placeholder, title, id and the like. */
  hints: string;
  /** The input's type, or the tag. */
  kind: string;
  submits: boolean;
  crossOrigin: boolean;
  options?: string[];
}

export interface OutlineNode extends Omit<Described, "handle"> {
  /** Plain text has none. */
  handle?: number;
  depth: number;
  inView: boolean;
  control: boolean;
  box?: Box;
  clues?: Clues;
}

export interface OutlineRequest {
  root?: number;
  interactive?: boolean;
  find?: string;
  /** The most nodes to describe; those in view come first. */
  limit: number;
  /** Whether long runs of rows are cut down to those in view. */
  fold: boolean;
  boxes?: boolean;
  clues?: boolean;
}

export interface Outline {
  nodes: OutlineNode[];
  omitted: { nodes: number; rows: number };
}

export interface Locator {
  selector?: string;
  role?: string;
  name?: string;
  /** Part of the text of the row around it. */
  row?: string;
  /** Whether hidden elements never match; otherwise they do when no visible one does. */
  visible?: boolean;
}

/** Why the engine will not act. */
export interface Objection {
  reason: "stale" | "hidden" | "disabled" | "covered" | "unfit";
  detail?: string;
  /** What the node holds now, or what covers it. */
  instead?: Described;
  /** Where the thing that the agent was shown has gone. */
  moved?: Described;
}

export interface AimRequest {
  enabled: boolean;
  /** Counts from 0. Later attempts scroll the target to other places, away from sticky bars. */
  attempt: number;
  /** Whether to wait for the target to stop moving. */
  still: boolean;
}

/** `passed`: the target got the input. `blocked`: nothing did. `missed`: it was pressed, but not clicked. */
export interface Verdict {
  outcome: "passed" | "blocked" | "missed" | "unseen";
  objection?: Objection;
}

/** Where the pointer has been moved to. */
export interface Pointer extends Point {
  /** For a click into a drawing, where its centre was: there, reaching the element is not enough. */
  anchor?: Point;
}

export type Gesture = "click" | "double" | "right" | "drag" | "keys";

export interface Changes {
  /** The target, if it reads differently now. */
  target?: Described;
  appeared: (Omit<Described, "handle"> & { handle?: number })[];
  vanished: { role: string; name: string }[];
  more: number;
  /** It showed something before, and now shows nothing. */
  blank: boolean;
}

export interface ChangesRequest {
  limit: number;
  /** Refs go on standing for what the action itself relabelled. */
  follow: boolean;
  /** The reply tells of errors, so a dev server's overlay would only repeat them. */
  besideErrors: boolean;
}

export interface Probe {
  /** The very element under the point. */
  hit: Described;
  /** The control that it belongs to. */
  control?: Described & { box: Box };
  /** Its centre, if it is a canvas, an image or the like, in which anything may be drawn. */
  anchor?: Point;
  /** The banner or backdrop that it is part of, where that lies over a drawing or a control. */
  veil?: Described;
  /** How it differs from the survey, if one was named. */
  difference?: string;
}

export interface FrameView extends Box {
  scale: Point;
}

export interface ScrollRequest {
  handle?: number;
  direction?: "up" | "down" | "left" | "right" | "top" | "bottom";
  amount?: number;
}

export interface Engine {
  state(): DocumentState;
  outline(request: OutlineRequest): Outline;
  locate(locator: Locator): { matches: Described[]; count: number };
  /** Handles of the visible frames. */
  frames(): number[];
  frameView(frame: number): FrameView;
  /** Objects unless a click at this point would enter the frame. */
  checkEntry(frame: number, point: Point): void;
  /** Objects unless the handle still stands for what it did. */
  describe(handle: number): Described;
  text(handle: number | undefined, limit: number): string;
  hasText(text: string): boolean;
  aim(handle: number, request: AimRequest): Promise<Point>;
  /** Brings it into view and gives its box, whatever covers it. */
  reveal(handle: number): Box;
  /** Objects unless the pointer, if there is one, is over the target. */
  guard(handle: number, gesture: Gesture, pointer?: Pointer): void;
  /** Blocks the pointer in a document that a click should only pass through. */
  fence(): void;
  verdict(): Verdict;
  focus(handle: number): void;
  focused(): Described | undefined;
  /** Readies a field for its new text. Returns false where keys cannot enter it, and sets it instead. */
  beginTyping(handle: number, text: string): boolean;
  /** Returns false for what is not a native select. */
  choose(handle: number, value: string): boolean;
  scroll(request: ScrollRequest): { position: Point; max: Point };
  /** Remembers the document as it is, for `changes`. */
  mark(target?: number): void;
  changes(request: ChangesRequest): Changes;
  /** Resolves once the page has drawn a frame and is idle, with whether it was still changing. */
  rest(): Promise<boolean>;
  /** Remembers under `id` what is where, for `probe`. */
  survey(id: string): void;
  probe(point: Point, survey?: string): Probe;
  drawLabels(labels: { text: string; box: Box }[]): void;
  syntheticClick(handle: number, gesture: "click" | "double" | "right"): void;
  syntheticType(handle: number, text: string, submit: boolean): void;
}

export type EngineAnswer<Value = unknown> = { value: Value } | { objection: Objection };
