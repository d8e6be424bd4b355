import type { Severity } from "../protocol/events.ts";

export interface SourceLocation {
  /** A path in the project; where `mapped` is false, the address that the browser or the runtime gave. */
  file: string;
  line?: number;
  column?: number;
  /** That line of the source. */
  text?: string;
  mapped: boolean;
}

/** One distinct error, however often it happened. */
export interface ErrorEntry {
  /** Derives from what the error is, so it is the same each time that it comes back. */
  id: string;
  source: string;
  severity: Severity;
  category: string;
  message: string;
  location?: SourceLocation;
  page?: string;
  count: number;
  lastSeen: number;
  /** Not seen since the page was reloaded or updated, or its process restarted. */
  older: boolean;
  /** The interaction that set it off: `click button "Pay"`. */
  trigger?: string;
}

/** An error with those that it caused, in order. */
export interface Incident extends ErrorEntry {
  effects: ErrorEntry[];
}

export function formatLocation({ file, line, column }: SourceLocation): string {
  return [file, line, line && column].filter(Boolean).join(":");
}
