import type { Landmarks, StepTarget } from "../timeline/kinds/step.ts";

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

/** An element that scrolls. `share` is its area over the viewport's, and `hidden` is how far it scrolls. */
export interface Pane {
  share: number;
  hidden: Size;
  /** `400 px that main#app scrolls`. */
  phrase: string;
}

/** An element as the agent is shown it. Its handle stands for it only while it stays the same thing. */
export interface Described {
  handle: number;
  role: string;
  name: string;
  /** What a control without a name looks like: its icon, its picture, its colour. */
  hint?: string;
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
  /** Of a native select or a `datalist`: the first labels, or those that were looked for, and how many more it has. */
  options?: { labels: string[]; more: number };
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
  /** For a control without a name, the hint that it was shown with. */
  hint?: string;
  /** Part of the text of the row around it. */
  row?: string;
  /** Whether hidden elements never match; otherwise they do when no visible one does. */
  visible?: boolean;
}

export type Sought = Omit<StepTarget, "row">;

/** An element whose name has the letters of a recorded one, with all that tells whether it is that one. */
export interface Candidate {
  described: Described;
  names: string[];
  rows: string[];
  bySelector: boolean;
  byAttribute: boolean;
}

/** Why the engine will not act. */
export interface Objection {
  reason: "stale" | "hidden" | "disabled" | "covered" | "unfit" | "ambiguous" | "outside";
  detail?: string;
  /** What the node holds now, or what covers it. */
  instead?: Described;
  /** Where the thing that the agent was shown has gone. */
  moved?: Described;
  /** The objection has turned out to be groundless, so the action may be tried again. */
  passing?: boolean;
}

export interface AimRequest {
  enabled: boolean;
  /** Counts from 0. Later attempts scroll the target to other places, away from sticky bars. */
  attempt: number;
  /** Whether to wait for the target to stop moving. With `by-guard`, `guard` may do so, while the pointer travels. */
  still: boolean | "by-guard";
  /** The point to aim at, from the target's top left corner. */
  at?: Point;
  /** Whether a control inside the target is as good as the target, as an option is for its list. */
  inside?: boolean;
}

/** `passed`: the target got the input. `blocked`: nothing did. `missed`: it was pressed, but not clicked. */
export interface Verdict {
  outcome: "passed" | "blocked" | "missed" | "unseen";
  objection?: Objection;
  /** In the user's tab: the page left the key to the browser, and a script cannot do what that would. */
  isPartial?: boolean;
  /** After text was put into a plain field: its caret is not at the end. */
  isCaretAstray?: boolean;
}

/** Where the pointer has been moved to. */
export interface Pointer extends Point {
  /** For a click into a drawing, where its centre was: there, reaching the element is not enough. */
  anchor?: Point;
  /** Whether the pointer may be on a control inside the target. */
  inside?: boolean;
}

export type Modifier = "Alt" | "Control" | "Meta" | "Shift";

/** A key as a keyboard event describes it. */
export interface Key {
  key: string;
  code: string;
  keyCode: number;
}

export interface FieldPlan {
  /** `picker`: its value is set. `hidden`: an editor's input, which does not hold the text. `rich`: contenteditable. */
  kind: "input" | "picker" | "hidden" | "rich";
  /** A code editor closes brackets and indents as one types. */
  isCode: boolean;
  isMac: boolean;
}

export interface PreparedField {
  /** The field, where that lies inside what was named. */
  inner?: Described;
  pointer: Pointer;
  plan: FieldPlan;
  isSecret: boolean;
}

/** What a field holds after typing. `formatted`: a mask has added separators. `partly-read`: what is drawn is right. */
export interface TypedText {
  outcome: "exact" | "formatted" | "partly-read" | "different" | "unchanged";
  /** Absent for a secret. */
  value?: string;
}

export interface OptionSearch {
  /** The select as it is now, with what has been chosen so far. */
  widget: Described;
  matches: Described[];
  /** The labels of the options that it shows, in quotes. */
  shown: string;
  /** Only for a list that takes several options. */
  selected?: Described[];
  /** Whether the list draws only the options in view. */
  isVirtual: boolean;
  /** The field in which to search for more. */
  field?: Described;
}

export type DropPlace = "before" | "after" | "inside";

export interface DropRequest {
  place?: DropPlace;
  /** What is dragged, if it is in the same document. */
  source?: number;
  /** Where the pointer is. */
  from: Point;
  /** Once the drag has `begun`, the zone is scrolled to. When it has `arrived`, there is a point only if the zone has slipped past. */
  moment: "planned" | "begun" | "arrived";
}

export type Gesture = "click" | "double" | "right" | "drag" | "keys";

export interface Changes {
  /** The target, if it reads differently now. */
  target?: Described;
  appeared: (Omit<Described, "handle"> & { handle?: number })[];
  vanished: { role: string; name: string }[];
  more: number;
  /** The page showed something before, and now shows nothing. */
  blank: boolean;
}

export interface ChangesRequest {
  limit: number;
  /** Refs go on standing for what the action itself relabelled. */
  follow: boolean;
  /** The reply tells of errors, so a dev server's overlay would only repeat them. */
  besideErrors: boolean;
}

export interface StepClock {
  id: string;
  /** How long ago it began. A document that it loaded knows its work by that. */
  elapsedMs: number;
}

/** What a step still has under way in a document. */
export interface Activity {
  requests: string[];
  /** Whether a timer of up to a second, or the answer to a message, is yet to come. */
  waiting: boolean;
}

export interface Settled {
  /** Whether the document changed during the last frame. */
  changed: boolean;
  waiting: boolean;
  /** Requests, or "the page". The managed browser keeps its own list. */
  unfinished: string[];
}

/** A timer that a step set, and that is too far off to wait for. */
export interface LateTimer {
  ms: number;
  stack?: string;
}

export interface StepEnd {
  timers: LateTimer[];
}

export interface BlockedField {
  /** Absent for a field that is hidden. */
  field?: Described;
  name: string;
  message: string;
}

/** What a step did that shows in no text, role or state. */
export interface QuietEffects {
  mutations: string[];
  scrolled: boolean;
  focused?: Described;
  /** A link that was left to the browser, to open elsewhere or to download. */
  link?: string;
  /** The address of a script that it loaded. */
  script?: string;
  /** The browser's functions that it called, such as `clipboard.writeText`. */
  calls: string[];
  /** The sorts of element in which a change would not have been seen. */
  unwatched: string[];
}

export interface StepReport extends StepEnd {
  /** False where the document has no instruments, so that its logs and timers were not seen. */
  watched: boolean;
  blocked: BlockedField[];
  /** Absent unless asked for, and in a document that the step loaded. */
  quiet?: QuietEffects;
}

/** What the page knows of one handler. Only the daemon can turn it into a line. */
export interface HandlerClue {
  on: "element" | "form" | "ancestor" | "document";
  tag: string;
  type: string;
  /** The start of the function's text. */
  source?: string;
  /** Where the handler was added, or where the element that has it was written. */
  stack?: string;
  /** The code of an attribute such as `onclick`. */
  attribute?: string;
}

export interface HandlerSearch {
  clues: HandlerClue[];
  /** The app's scripts, in which a handler's text may be found. */
  scripts: string[];
}

export interface Probe {
  /** The very element under the point. */
  hit: Described;
  /** The control that it belongs to. */
  control?: Described & { box: Box };
  /** The element's centre, if it is a canvas, an image or the like, in which anything may be drawn. */
  anchor?: Point;
  /** The banner or backdrop that it is part of, where that lies over a drawing or a control. */
  veil?: Described;
  /** How the place differs from the survey, if one was named. */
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

export interface Scrolled {
  from: Point;
  position: Point;
  max: Point;
  /** Where a script took the wheel, and there is no position: whether its content moved. A canvas's is `unseen`. */
  wheel?: "moved" | "still" | "unseen";
  isOutOfView?: boolean;
}

export interface Engine {
  state(): DocumentState;
  outline(request: OutlineRequest): Outline;
  locate(locator: Locator): { matches: Described[]; count: number };
  /** `row` is the one that the element was shown with. */
  landmarks(handle: number, row?: string): Landmarks;
  candidates(sought: Sought): Candidate[];
  /** Handles of the visible frames. */
  frames(): number[];
  frameView(frame: number): FrameView;
  /** Objects unless a click at this point would enter the frame. */
  checkEntry(frame: number, point: Point): void;
  /** Objects unless the handle still stands for what it did. */
  describe(handle: number): Described;
  text(handle: number | undefined, limit: number): string;
  hasText(text: string): boolean;
  /** The whole text of each row that has these words. */
  rowTexts(words: string, limit: number): string[];
  isShown(handle: number): boolean;
  aim(handle: number, request: AimRequest): Promise<Pointer>;
  /** Brings the element into view and gives its box, whatever covers it. */
  reveal(handle: number): Box;
  /** Objects unless the pointer, if there is one, is over the target. */
  guard(handle: number, gesture: Gesture, pointer?: Pointer): Promise<void>;
  /** Blocks the pointer in a document that a click should only pass through. */
  fence(): void;
  /** With the `field` that keys went to, it also tells of the caret. */
  verdict(field?: number): Promise<Verdict>;
  /** How the handle's element differs from what was shown, though it is the same thing. */
  notice(handle: number): string | undefined;
  focus(handle: number): void;
  focused(): Described | undefined;
  /** Whether the element is a field whose value must not be recorded. */
  isSecret(handle: number): boolean;
  /** The one field inside an element that is none itself, or inside the document. */
  fieldIn(handle: number | undefined): Described | undefined;
  /** Objects to a field that cannot take the text, and remembers what it holds for `readTyped`. */
  planTyping(handle: number, text: string, append: boolean): FieldPlan;
  /** `fieldIn`, `aim`, `planTyping` and `isSecret` in one trip. Nothing, for a frame's document without such a field. */
  prepareTyping(
    handle: number | undefined,
    request: { text: string; append: boolean; attempt: number },
  ): Promise<PreparedField | undefined>;
  /** Focuses a field, and selects its content or puts the caret after it. */
  selectContent(handle: number, append: boolean): Promise<void>;
  setValue(handle: number, text: string): void;
  /** False where nothing in the page took the text. */
  paste(handle: number, text: string): boolean;
  readTyped(handle: number, text: string, append: boolean, afterFrame: boolean): Promise<TypedText>;
  nextFrame(): Promise<void>;
  /** Gives the points to drag between, for an editor that draws its own selection. */
  selectText(handle: number | undefined, text: string | undefined): Point[] | undefined;
  /** Sets a native select, and gives the labels. Any other element is the one whose options are searched next. */
  choose(handle: number, values: string[], isList: boolean): string[] | undefined;
  /** The options of an input's `datalist`. */
  suggestions(handle: number): { value: string; label: string }[] | undefined;
  searchOptions(wanted: string): OptionSearch;
  /** Scrolls on through a virtual list, and counts the options that fit. */
  scanOptions(wanted: string, isLast: boolean): Promise<{ found: number; done: boolean }>;
  /** The labels that a select has not chosen, and the text that it shows. */
  readChoice(handle: number, labels: string[]): { labels: string[]; shown: string };
  /** Points that count from the element's corner, in the viewport. */
  pointsIn(handle: number, points: Point[]): Point[];
  dropPoint(zone: number, request: DropRequest): Promise<Point | undefined>;
  /** Nothing, where the two are not in one list. */
  placeBeside(source: number, zone: number): "before" | "after" | "apart" | undefined;
  scroll(request: ScrollRequest): Promise<Scrolled>;
  /** Remembers the document as it is, and tells its instruments that the input that follows is this step's. */
  beginStep(step: string, target?: number, row?: string): Landmarks | undefined;
  settle(step: StepClock, waitMs: number): Promise<Settled>;
  /** With `quiet`, it also tells what the step did that the outline does not show. */
  endStep(step: string, quiet?: boolean): StepReport;
  /** How the outline differs from that at `beginStep`. */
  changes(request: ChangesRequest): Changes;
  /** The texts that it shows as alerts or errors. */
  alerts(): string[];
  /** The page's signs of waiting, each in a few words: spinners, and buttons that are disabled. */
  busy(): string[];
  /** Nothing, where the page's listeners are not known. */
  handlers(handle: number, types: string[]): HandlerSearch | undefined;
  /** Resolves once the page has drawn a frame and is idle, with whether it was still changing. */
  rest(): Promise<boolean>;
  overflowingPanes(usual: Size, isFrame: boolean): Pane[];
  rememberScroll(): void;
  restoreScroll(): void;
  /** Remembers under `id` what is where, for `probe`. */
  survey(id: string): void;
  probe(point: Point, survey?: string): Probe;
  drawLabels(labels: { text: string; box: Box }[]): void;
  syntheticClick(
    handle: number,
    gesture: "click" | "double" | "right",
    aimed?: Pointer,
    modifiers?: Modifier[],
  ): void;
  /** With a handle, this and the next two object unless the input would reach that element. */
  syntheticPointer(action: "move" | "press" | "release", point: Pointer, handle?: number): void;
  /** False where the key was left to the browser, and a script cannot do what that would. */
  syntheticPress(chord: Key[], handle?: number): boolean;
  syntheticInsert(text: string, handle?: number): Verdict;
}

export type EngineAnswer<Value = unknown> = { value: Value } | { objection: Objection };
