import type { Paths } from "../platform/paths.ts";
import type { ProcessManager } from "../process/manager.ts";
import type { ProxyManager } from "../proxy/manager.ts";

export class Launcher {
  constructor(readonly parts: { paths: Paths; processes: ProcessManager; proxies: ProxyManager }) {}
}
