import type { Site } from "../../../core/timeline/kinds/runtime.ts";
import type { ValuePreview } from "../../../core/timeline/value-preview.ts";
import type { Diversion, Stretch } from "../../../preload/protocol.ts";

/** A running background process, and how much of it agnt sees. */
export interface ServerView {
  process: string;
  urls: string[];
  /** `values`: functions, probes and eval too. `spans`: requests, logs and SQL only. */
  sees: "values" | "spans" | "nothing";
  runtime?: "node" | "bun" | "python" | "otlp";
  /**
   * Unless the server sees `values`: why not and what to do, as the rest of a sentence that starts with the
   * process's id.
   */
  reason?: string;
}

export interface Recording {
  /** Requests that are still being served are recorded to their end. Calling it twice is harmless. */
  end(): Promise<void>;
}

export interface ServerProfile {
  stretches: Stretch[];
  /** The CPU profiles that were written. */
  files: string[];
}

export interface ProbeRequest extends Site {
  /** The caller's name for it, which its hits carry as `probe`. */
  id: string;
  /** Without an expression, a hit has the locals. */
  expr?: string;
}

export interface ServerProbe extends ProbeRequest {
  /** The processes in which it stands. `line` is where it is now, after any edits. */
  placed: string[];
  /** Why the probe could not be placed, in a sentence. It is kept, and placed as soon as a server loads its file. */
  reason?: string;
}

/** The daemon's end of the preloads. What they see goes on the timeline, in each process's own log. */
export interface Instrumentation {
  /**
   * Records the functions of every request that starts from when this resolves. `focus` is a file's path or its
   * end, or a function's name. Recordings may overlap, and one that is not ended ends after ten minutes.
   */
  record(project: string, options?: { focus?: string }): Promise<Recording>;
  /**
   * Resolves once the servers have sent all that they have of these traces, or of any if none is named.
   * False if a server did not answer in time.
   */
  flush(project: string, traces?: readonly string[], timeoutMs?: number): Promise<boolean>;
  /**
   * Has the servers report the functions that have run, and gives whether they could. A server tells of a function only
   * once, and after a `renew` once more. A `renew` must be followed by a call without it, for which Node waits.
   */
  collectCoverage(project: string, renew?: boolean): Promise<boolean>;
  /** Starts to sample the servers. The function that it gives ends that; `newPath` names a file for a CPU profile. */
  profile(project: string): Promise<(newPath: (process: string) => string) => Promise<ServerProfile>>;
  servers(project: string): ServerView[];
  /** Replaces a probe of the same id. It fails for a file or line that does not exist. */
  placeProbe(project: string, probe: ProbeRequest): Promise<ServerProbe>;
  probes(project: string): ServerProbe[];
  /** False if there is no such probe. */
  removeProbe(project: string, id: string): Promise<boolean>;
  /** Replaces the project's diversion, also for processes that start later. Gives the ids of those that took it. */
  divert(project: string, diversion: Diversion | undefined): Promise<string[]>;
  /** Fails if the code throws, or the process cannot run it. Without `process`, the project must have one server. */
  evaluate(
    project: string,
    request: { process?: string; code: string; timeoutMs?: number },
  ): Promise<{ process: string; result: ValuePreview }>;
}
