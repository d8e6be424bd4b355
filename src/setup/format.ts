import type { Entry } from "./clients.ts";

export const SERVER_NAME = "agnt";
/** `~/.claude.json` also holds history, and grows to megabytes. */
export const MAX_FILE_BYTES = 64 * 1024 * 1024;

/** A config file's syntax. Edits keep the rest of the text as it is, comments too. */
export interface Format {
  /** Throws where the text is not valid. */
  parse(text: string): Entry;
  /** The text with agnt's entry under `key` given these fields, or removed. */
  edit(text: string, key: string, fields: Entry | undefined): string;
}
