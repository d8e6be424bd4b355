/** Everything that can stand on the timeline. Field names are those that `proxylog` shows. */

export type Severity = "error" | "warning";

export interface ElementSummary {
  selector: string;
  tag: string;
  id?: string;
  classes?: string[];
  text?: string;
}

export interface HttpData {
  method: string;
  request_headers: Record<string, string>;
  request_body: string;
  /** 0 when no response came. */
  status_code: number;
  response_headers: Record<string, string>;
  response_body: string;
  duration_ms: number;
  error?: string;
  /** Where the page's script made the request, for one that bypassed the proxy. */
  stack?: string;
}

export interface PageErrorData {
  /** As browsers print it: `TypeError: x is not a function`. */
  message: string;
  kind: "exception" | "rejection" | "console";
  source?: string;
  lineno?: number;
  colno?: number;
  stack?: string;
}

export interface PerformanceData {
  dom_content_loaded: number;
  load_event_end: number;
  first_paint?: number;
  first_contentful_paint?: number;
  vitals: Record<string, number>;
  resources: { name: string; duration: number; size: number }[];
}

export interface InteractionData {
  event_type: "click" | "dblclick" | "keydown" | "input" | "scroll" | "focus" | "submit" | "contextmenu";
  target: ElementSummary;
  /** The button, link or field that holds the target, as the user would name it. */
  control?: Control;
  position?: { x: number; y: number };
  key?: string;
  value?: string;
  /** The value was withheld, as a password's always is. */
  masked?: boolean;
}

export interface Control {
  role: string;
  name: string;
  selector?: string;
  /** The text of the row or list item around it, which tells it from its lookalikes. */
  row?: string;
  /** A field's `name` attribute. */
  field?: string;
  /** A field's `type` attribute. */
  type?: string;
}

/** What only the page knows about a failed request or an error, which is an event of its own. */
export interface TraceData {
  /** A request as `POST /api/orders`, or an error's message. */
  subject: string;
  about: "request" | "error";
  /** Where the page's script made the request, or wrote the element that React was rendering. */
  stack?: string;
  /** What set the code running. `background` is a timer or a message that neither of the others began. */
  trigger?: "interaction" | "load" | "background";
  /** When that interaction or load began, on the daemon's clock. */
  triggered_at?: number;
  /** The interaction, in words: `click button "Pay"`. */
  interaction?: string;
  /** The failed request whose answer the code was handling, as its `subject`. */
  after_request?: string;
}

export interface MutationData {
  mutation_type: "added" | "removed" | "attributes" | "characterData";
  target: ElementSummary;
  added?: ElementSummary[];
  removed?: ElementSummary[];
  attribute?: { name: string; old_value: string | null; new_value: string | null };
}

/** A whole error found in a process's output. */
export interface AlertData {
  /** The id of the pattern that found it, which `.agnt.kdl` can disable. */
  pattern: string;
  severity: Severity;
  /** `TypeError`, `TS2322`, `Port in use`. */
  category: string;
  message: string;
  /** The first application frame. `file` is absolute, or relative to `cwd`. */
  frame?: { file: string; line?: number; column?: number };
  cwd: string;
  /** The printed block, without ANSI codes. */
  text: string;
  /** A `build` error is over once a later build succeeds; a `startup` error, once the process starts again. */
  phase: "build" | "startup" | "runtime";
  /** Whether its process had announced a URL. */
  served: boolean;
}

/** A turn in a process's life after which some of its alerts no longer hold. */
export interface MilestoneData {
  /** `reloaded`: a watcher inside the process started the program again, while the compilers beside it ran on. */
  milestone: "started" | "reloaded" | "built";
  /** The compiler that has built, by the `pattern` of its alerts. */
  pattern?: string;
  /** The files that were built, where the output names them; otherwise everything was. */
  files?: string[];
}

export interface DiagnosticData {
  severity: Severity;
  category: string;
  message: string;
}

/** Something that the agent did to a page. */
export interface ActionData {
  action: string;
  target?: { role: string; name: string };
}

type Fields = Record<string, unknown>;

export interface EventData {
  http: HttpData;
  error: PageErrorData;
  performance: PerformanceData;
  custom: { level: "debug" | "info" | "warn" | "error"; message: string; data?: unknown };
  screenshot: { name: string; file_path: string; width: number; height: number; selector?: string };
  execution: { exec_id: string; code: string };
  response: { exec_id: string; success: boolean; result?: unknown; error?: string; duration_ms: number };
  interaction: InteractionData;
  mutation: MutationData;
  panel_message: Fields;
  sketch: Fields;
  design_state: Fields;
  design_request: Fields;
  design_chat: Fields;
  alert: AlertData;
  milestone: MilestoneData;
  diagnostic: DiagnosticData;
  action: ActionData;
  trace: TraceData;
  /** agnt itself loaded pages from this event's time on, to audit or photograph them. `until` is unset while it does. */
  measuring: { until?: number };
  /** A tab loaded a document or took a hot update. A `rebuild` is one that may have changed none of its code. */
  refresh: { cause: "load" | "hot-update" | "rebuild" };
}

export type EventType = keyof EventData;

/** The types that `proxylog` shows. */
export const LOG_TYPES = [
  "http",
  "error",
  "performance",
  "custom",
  "screenshot",
  "execution",
  "response",
  "interaction",
  "mutation",
  "panel_message",
  "sketch",
  "design_state",
  "design_request",
  "design_chat",
] as const satisfies readonly EventType[];

export interface EventSource {
  project: string;
  kind: "process" | "proxy" | "browser";
  id: string;
}

export type TimelineEvent<Type extends EventType = EventType> = {
  [T in Type]: {
    /** Rises by one with every event of the daemon. */
    seq: number;
    /** Epoch milliseconds on the daemon's clock. For a request, when it began. */
    time: number;
    source: EventSource;
    type: T;
    /** The page's URL; for a request, its own (a path, when it went through the proxy). */
    url: string;
    /** The tab that it happened in, where that is known. */
    tab?: string;
    data: EventData[T];
  };
}[Type];
