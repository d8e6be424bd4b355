import type { Control } from "../protocol/events.ts";
import type { Box, Described, Point, Pointer, Verdict } from "../protocol/page-engine.ts";
import type { Turns } from "./conditions.ts";
import type { Realm } from "./realm.ts";

export interface Target extends Described {
  realm: Realm;
}

/** A target with a free point on it, in its own document and in the tab's viewport. */
export interface Aimed extends Target {
  local: Pointer;
  point: Point;
}

/** An action as it goes on the record. */
export interface Deed {
  action: string;
  target?: Control;
  /** Where a navigation leads. */
  url?: string;
  value?: string;
  /** The value or key is withheld, as a password's is. */
  masked?: boolean;
  key?: string;
}

export type ClickKind = "click" | "double" | "right";

export interface OpenDialog {
  type: string;
  message: string;
}

/** What a tab did after an action, besides changing its document. */
export interface Aftermath {
  /** The status of the document that it loaded. */
  status?: number;
  dialog?: OpenDialog;
  opened: string[];
  downloads: string[];
  /** What was still under way when the wait ended. */
  unfinished: string[];
  closed?: boolean;
  /** It still waits for the server of its next document, and answers nothing meanwhile. */
  leaving?: boolean;
}

/** Waits until an action's effects are over: for `boundMs`, or for `navigationMs` where it loads another page. */
export type Settle = (boundMs: number, navigationMs: number) => Promise<Aftermath>;

/** A tab that can be read and acted on: one of the managed browser, or the user's own. */
export interface Surface {
  readonly id: string;
  readonly url: string;
  /** Whether its input comes from a script rather than from the browser. */
  readonly synthetic: boolean;
  /** Actions on one tab take turns, since it has one pointer and one focus. */
  readonly turns: Turns;
  top(): Promise<Realm>;
  /** The top document if it has been reached before, without asking the page. */
  knownTop?(): Promise<Realm | undefined>;
  /** Records the action and starts to watch. */
  begin(deed: Deed): Promise<Settle>;
  /** `ready` is called once nothing speaks against the click any more. */
  click(target: Aimed, kind: ClickKind, ready: () => Promise<void>): Promise<Verdict>;
  type(target: Target, text: string, submit: boolean): Promise<Verdict>;
  evaluate(code: string, timeoutMs: number): Promise<unknown>;
  /** A PNG of `clip`, which may reach beyond the viewport, with `scale` image pixels to a CSS pixel. */
  photograph(clip: Box, scale: number): Promise<Uint8Array>;
}
