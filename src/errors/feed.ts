import type { ProxyManager } from "../proxy/manager.ts";
import type { Timeline } from "../timeline/timeline.ts";

export class ErrorFeed {
  constructor(readonly parts: { timeline: Timeline; proxies: ProxyManager }) {}
}
