import type { Severity } from "../protocol/events.ts";
import type { ProcessState } from "../protocol/tools/proc.ts";
import type { Command } from "./command.ts";

/** What a project's config changes about alerts. */
export interface AlertSettings {
  disable: string[];
  patterns: { id: string; pattern: string; severity: Severity }[];
}

/** All that is needed to start a process again, but for the caller's environment, which is never saved. */
export interface ProcessSpec {
  project: string;
  id: string;
  command: Command;
  cwd: string;
  /** Added to the caller's environment. */
  env?: Record<string, string>;
  labels?: string[];
  /** A foreground process has no input, so one that asks a question fails instead of hanging. */
  foreground?: boolean;
  timeoutMs?: number;
  autoRestart?: boolean;
  /** Regular expressions in which `{url}` stands for the URL. */
  urlMatchers?: string[];
  alerts?: AlertSettings;
  /** A regular expression for what is masked in its output, before that is kept anywhere. */
  secret?: string;
  /** The tool that started it, and alone may start it again. */
  owner?: "tunnel";
}

/** Saved as JSON, so a field is never renamed, and a new one is optional. */
export interface ProcessRecord {
  spec: ProcessSpec;
  state: ProcessState;
  startedAt: number;
  endedAt?: number;
  pid?: number;
  /** How the environment tags of its daemon's children start. Unlike a pid, it is never a stranger's. */
  tag?: string;
  exitCode?: number;
  /** How it ended, as the rest of a sentence that starts with its name. */
  reason?: string;
}
