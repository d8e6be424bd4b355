import { Mutex } from "../../lib/waiting.ts";
import type { EventLog } from "../timeline/event-log.ts";
import type { Cause, TimelineEvent } from "../timeline/events.ts";
import { type ClickKind, describeStep, type Step } from "../timeline/kinds/step.ts";
import type { Timeline } from "../timeline/timeline.ts";
import type { Box, Described, Key, Modifier, Point, Pointer, StepClock, Verdict } from "./page-engine.ts";
import type { PageCause } from "./protocol.ts";
import type { Realm } from "./realm.ts";

/** A page's times are put on our clock by how long its messages take, which is never exact. */
const CLOCK_SLACK_MS = 20;
const MAX_STEPS = 50;
/** One call to settle waits no longer, so that a page that hangs is told from one that is busy. */
export const SETTLE_SLICE_MS = 2000;

export interface Target extends Described {
  realm: Realm;
}

/** A target with a free point on it, in its own document and in the tab's viewport. */
export interface Aimed extends Target {
  local: Pointer;
  point: Point;
}

export interface NamedKey extends Key {
  /** The key's name in the keyboard's layout. */
  name: string;
}

/** A tab's pointer and keyboard. `ready` is called once nothing speaks against the input any more. */
export interface Input {
  click(target: Aimed, kind: ClickKind, ready: () => Promise<void>, modifiers?: Modifier[]): Promise<Verdict>;
  hover(target: Aimed): Promise<void>;
  /** The route, in the tab's viewport, is read only once the button is down. */
  drag(source: Aimed, ready: () => Promise<void>, route: AsyncIterable<Point>): Promise<Verdict>;
  /** Keys go to what has the focus in `realm`. With a `target`, they are held back unless that has it. */
  press(realm: Realm, chord: NamedKey[], target?: Target): Promise<Verdict>;
  /** The text waits for `ready`, and its guard is set up meanwhile. */
  insert(realm: Realm, text: string, target: Target | undefined, ready: Promise<void>): Promise<Verdict>;
}

export interface OpenDialog {
  type: string;
  message: string;
}

/** A step that an agent has taken in a tab, or is taking. */
export interface TakenStep {
  id: string;
  /** The page's id for the step. A page with an open dialog cannot be told of the step that answers it. */
  pageId: string;
  agent?: string;
  /** The step in words, unless it only loads a page. */
  after?: string;
  /** All the step's events come after this sequence number. */
  seq: number;
  startedAt: number;
  endedAt?: number;
}

export interface SettleLimits {
  waitMs: number;
  /** In place of `waitMs`, where the step loads another page. */
  navigationMs: number;
}

/** What a tab did after a step, besides changing its document. */
export interface Aftermath {
  /** The status of the document that it loaded. */
  status?: number;
  dialog?: OpenDialog;
  opened: string[];
  downloads: string[];
  /** What was still under way when the wait ended. */
  unfinished: string[];
  closed?: boolean;
  /** The tab still waits for the server of its next document, and answers nothing meanwhile. */
  leaving?: boolean;
}

/** Waits until a step's effects are over. `frames` are the documents besides the top one that it acted in. */
export type Settle = (limits: SettleLimits, frames: Realm[]) => Promise<Aftermath>;

let stepCount = 0;

export function nextStepId(): string {
  return `s${++stepCount}`;
}

export function clockOf({ pageId, startedAt }: TakenStep): StepClock {
  return { id: pageId, elapsedMs: Date.now() - startedAt };
}

/** A tab that can be read and acted on: one of the managed browser, or the user's own. */
export abstract class Tab {
  abstract readonly url: string;
  /** Whether the tab is the user's, where input comes from a script rather than from the browser. */
  abstract readonly synthetic: boolean;
  abstract readonly input: Input;
  /** The agent that holds it. */
  owner?: string;
  /** Actions on one tab run one at a time, since it has one pointer and one focus. */
  readonly mutex = new Mutex();
  /** The timeline's `seq` when it was opened. */
  readonly firstSeq: number;
  #steps: TakenStep[] = [];

  constructor(
    readonly id: string,
    readonly project: string,
    readonly timeline: Timeline,
  ) {
    this.firstSeq = timeline.seq;
  }

  abstract top(): Promise<Realm>;
  /** The top document if it has been reached before, without asking the page. */
  abstract knownTop(): Promise<Realm | undefined>;
  abstract evaluate(code: string, timeoutMs: number): Promise<unknown>;
  /** A PNG of `clip`, which may reach beyond the viewport, with `scale` image pixels to a CSS pixel. */
  abstract screenshot(clip: Box, scale: number): Promise<Uint8Array>;
  /** Starts to watch for the step's effects. */
  abstract watch(step: TakenStep): Settle;
  /** Resolves once all that the page has told is on the timeline. */
  abstract flush(): Promise<void>;
  /** Where the events of the page at `url` go. Nowhere, for a tab that agnt only measures with. */
  abstract logFor(url: string): EventLog | undefined;

  /** Puts the step on the record. With `continues`, the page goes on with the work of the step before. */
  beginStep(id: string, step: Step, agent: string | undefined, continues: boolean = false): TakenStep {
    const pageId = (continues && this.#steps.at(-1)?.pageId) || id;
    const after = "target" in step && step.target ? describeStep(step) : undefined;
    const taken = { id, pageId, agent, after, seq: this.timeline.seq, startedAt: Date.now() };
    this.#steps = [...this.#steps.slice(1 - MAX_STEPS), taken];
    const url = step.kind === "navigate" ? step.url : this.url;
    this.logFor(url)?.record("step", step, { url: this.url, tab: this.id, agent, step: id });
    return taken;
  }

  /** Puts on the record a step that sends no input, and so has no effects to wait for. */
  noteStep(step: Step, agent: string | undefined): void {
    this.logFor(this.url)?.record("step", step, { url: this.url, tab: this.id, agent });
  }

  /** The last step that an agent took here. */
  get lastStep(): TakenStep | undefined {
    return this.#steps.at(-1);
  }

  /** The ids for an event whose cause a page has told, with `at` on our clock. */
  causeOf({ step: pageId, after, at, handling }: PageCause): Cause {
    const named = pageId === undefined ? undefined : this.#steps.findLast((one) => one.pageId === pageId);
    // All input to the managed browser is the agent's, also in a frame that was not told of the step.
    const isUsers = pageId !== undefined && this.synthetic;
    const step = named ?? (at === undefined || isUsers ? undefined : this.#stepAt(at));
    const agent = step ? step.agent : this.owner;
    return { tab: this.id, agent, step: step?.id ?? pageId, after: after ?? step?.after, handling };
  }

  /** The tab's events of these types since `after`, oldest first, through all the pages that it has shown. */
  events<Type extends TimelineEvent["type"]>(types: readonly Type[], after?: number): TimelineEvent<Type>[] {
    return this.timeline.events(this.project, { types, after }).filter(({ tab }) => tab === this.id);
  }

  #stepAt(time: number): TakenStep | undefined {
    return this.#steps.find(
      ({ startedAt, endedAt = Infinity }) => startedAt - CLOCK_SLACK_MS <= time && time <= endedAt,
    );
  }
}
