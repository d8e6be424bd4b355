export interface ChildOptions {
  argv: readonly string[];
  cwd: string;
  env: Record<string, string>;
  /** `idle` stays open and silent, since many watchers quit when their input ends. */
  stdin: "idle" | "closed";
}

export interface Exit {
  /** 128 + n after signal n, as shells report it. */
  code: number;
  signal?: string;
}

/** A child in a process group of its own, or on Windows in a Job Object. */
export interface Child {
  pid: number;
  stdout: AsyncIterable<Uint8Array>;
  stderr: AsyncIterable<Uint8Array>;
  exited: Promise<Exit>;
  /** Ends what the child left in its group. What forked away on purpose, like a database, runs on. */
  endGroup(graceMs: number): Promise<void>;
  /** Ends the child and all that it started. False when something survived. */
  endTree(graceMs: number): Promise<boolean>;
}
