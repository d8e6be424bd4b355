import type { Database } from "bun:sqlite";
import type { Paths } from "../platform/paths.ts";
import type { ShutdownMode } from "../platform/shutdown.ts";
import type { Timeline } from "../timeline/timeline.ts";

export class ProcessManager {
  constructor(readonly parts: { paths: Paths; database: Database; timeline: Timeline }) {}
  ids(_project: string): string[] {
    return [];
  }
  stats(): { active: number; total_started: number; total_failed: number } {
    return { active: 0, total_started: 0, total_failed: 0 };
  }
  async stopAll(_mode: ShutdownMode): Promise<void> {}
  async shutdown(_mode: ShutdownMode): Promise<void> {}
}
