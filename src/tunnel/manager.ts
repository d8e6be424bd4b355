import type { Paths } from "../platform/paths.ts";
import type { ShutdownMode } from "../platform/shutdown.ts";
import type { ProcessManager } from "../process/manager.ts";
import type { ProxyManager } from "../proxy/manager.ts";

export class TunnelManager {
  constructor(readonly parts: { paths: Paths; processes: ProcessManager; proxies: ProxyManager }) {}
  async stopAll(_mode: ShutdownMode): Promise<void> {}
  async shutdown(_mode: ShutdownMode): Promise<void> {}
}
