import type { ErrorFeed } from "../errors/feed.ts";
import type { Captures } from "../platform/captures.ts";
import type { Paths } from "../platform/paths.ts";
import type { ShutdownMode } from "../platform/shutdown.ts";
import type { Caller } from "../protocol/call.ts";
import { Failure } from "../protocol/failure.ts";
import type { ProxyManager } from "../proxy/manager.ts";
import type { Timeline } from "../timeline/timeline.ts";

export class BrowserPool {
  constructor(
    readonly parts: {
      paths: Paths;
      captures: Captures;
      timeline: Timeline;
      proxies: ProxyManager;
      errors: ErrorFeed;
    },
  ) {}
  /** Opens `url` in the project's managed browser, and returns once it has loaded. */
  async open(_caller: Caller, _url: string): Promise<void> {
    throw new Failure("The managed browser is not built yet.");
  }
  async stopAll(_mode: ShutdownMode): Promise<void> {}
}
