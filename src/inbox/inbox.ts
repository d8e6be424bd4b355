import type { Database } from "bun:sqlite";
import type { ErrorFeed } from "../errors/feed.ts";
import type { Captures } from "../platform/captures.ts";
import type { ProxyManager } from "../proxy/manager.ts";

export class Inbox {
  constructor(
    readonly parts: { database: Database; captures: Captures; proxies: ProxyManager; errors: ErrorFeed },
  ) {}
  undeliveredCount(_project: string): number {
    return 0;
  }
  /** The environment of the project's `agnt run` wrapper, if one is running. */
  wrapperEnv(_project: string): Record<string, string> | undefined {
    return undefined;
  }
}
