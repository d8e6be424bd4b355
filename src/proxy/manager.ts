import type { Database } from "bun:sqlite";
import type { Timeline } from "../timeline/timeline.ts";

export class ProxyManager {
  constructor(readonly parts: { database: Database; timeline: Timeline }) {}
  restore(): void {}
  stats(): { active: number; total_started: number } {
    return { active: 0, total_started: 0 };
  }
  async stopAll(): Promise<void> {}
  async shutdown(): Promise<void> {}
}
