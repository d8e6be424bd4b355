import type { Caller, ReplyImage } from "../protocol/call.ts";
import type { InputOf, OutputOf, ToolDefinition } from "../protocol/tool.ts";
import type { Services } from "./services.ts";

export interface ToolContext {
  services: Services;
  caller: Caller;
  /** The caller's project. Reading it fails, with advice, where the caller has none. */
  readonly project: string;
  /** Aborted when the caller cancels or goes away. Work that should outlive the call ignores it. */
  signal: AbortSignal;
  /**
   * How long a handler may still wait before it must answer with what it has: the call's `timeout` if
   * it has one, else what is left of an MCP client's patience. The CLI waits as long as a timer can.
   */
  patienceMs(): number;
  /** The size that the reply's text should stay under; `Infinity` for the CLI. Past it the reply goes to a file. */
  textBytes: number;
}

export interface Reply<Data = Record<string, unknown>> {
  data: Data;
  /** Readable text, sent in place of the JSON unless the caller asked for `raw`. */
  text?: string;
  images?: ReplyImage[];
  /** A refusal that still has Out fields to tell. Any other failure is thrown as a `Failure`. */
  failed?: boolean;
}

export type Handler<Definition extends Pick<ToolDefinition, "input" | "output">> = (
  input: InputOf<Definition>,
  context: ToolContext,
) => Promise<Reply<OutputOf<Definition>>> | Reply<OutputOf<Definition>>;
