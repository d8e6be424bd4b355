import type { EventData } from "./events.ts";

/** The messages of the page channel, the WebSocket between a tab's core script and its proxy. */

export type PageEventType =
  "error" | "custom" | "performance" | "interaction" | "mutation" | "http" | "trace" | "refresh";

export type PageEvent = {
  [Type in PageEventType]: {
    type: Type;
    url: string /** On the page's clock. */;
    time: number;
    data: EventData[Type];
  };
}[PageEventType];

export interface PageState {
  url: string;
  title: string;
  viewport: { width: number; height: number };
  focused: boolean;
}

/** The answer to a `call` or a `request`. */
export interface Answer {
  id: number;
  value?: unknown;
  error?: string;
}

export type PageMessage =
  | {
      type: "hello" /** The same for every document of one tab. */;
      key: string;
      managed: boolean;
      state: PageState;
    }
  | { type: "state"; state: PageState }
  | {
      type: "events" /** The page's clock, which may be another machine's. */;
      now: number;
      events: PageEvent[];
    }
  | { type: "request"; id: number; name: string; payload?: unknown }
  | ({ type: "answer" } & Answer);

export type DaemonMessage =
  /** Imports the chunk and calls its export. Without a chunk, the page only sends what it has queued. */
  | { type: "call"; id: number; chunk?: string; name: string; args: unknown[] }
  | { type: "push"; topic: string; payload: unknown }
  | ({ type: "answer" } & Answer);
