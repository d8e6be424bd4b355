import type { ToolDefinition } from "../tool.ts";

/** In the order of `tools/list`. Schemas are costly to build, so a definition loads on its tool's first call. */
const DEFINITIONS = {
  detect: async () => (await import("./detect.ts")).detectTool,
  run: async () => (await import("./run.ts")).runTool,
  proc: async () => (await import("./proc.ts")).procTool,
  proxy: async () => (await import("./proxy.ts")).proxyTool,
  get_errors: async () => (await import("./get-errors.ts")).getErrorsTool,
  proxylog: async () => (await import("./proxylog.ts")).proxylogTool,
  currentpage: async () => (await import("./currentpage.ts")).currentpageTool,
  browser: async () => (await import("./browser.ts")).browserTool,
  vision_click: async () => (await import("./vision-click.ts")).visionClickTool,
  responsive_audit: async () => (await import("./responsive-audit.ts")).responsiveAuditTool,
  snapshot: async () => (await import("./snapshot.ts")).snapshotTool,
  inbox: async () => (await import("./inbox.ts")).inboxTool,
  tunnel: async () => (await import("./tunnel.ts")).tunnelTool,
  daemon: async () => (await import("./daemon.ts")).daemonTool,
};

export type ToolName = keyof typeof DEFINITIONS;

export function loadDefinition(name: string): Promise<ToolDefinition> {
  return DEFINITIONS[name as ToolName]() as Promise<ToolDefinition>;
}

export function loadDefinitions(): Promise<ToolDefinition[]> {
  return Promise.all(Object.keys(DEFINITIONS).map(loadDefinition));
}
