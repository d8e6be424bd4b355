import type { ToolDefinition } from "../tool.ts";
import { browserTool } from "./browser.ts";
import { currentpageTool } from "./currentpage.ts";
import { daemonTool } from "./daemon.ts";
import { detectTool } from "./detect.ts";
import { getErrorsTool } from "./get-errors.ts";
import { inboxTool } from "./inbox.ts";
import { procTool } from "./proc.ts";
import { proxyTool } from "./proxy.ts";
import { proxylogTool } from "./proxylog.ts";
import { responsiveAuditTool } from "./responsive-audit.ts";
import { runTool } from "./run.ts";
import { snapshotTool } from "./snapshot.ts";
import { tunnelTool } from "./tunnel.ts";
import { visionClickTool } from "./vision-click.ts";

const DEFINITIONS = [
  detectTool,
  runTool,
  procTool,
  proxyTool,
  getErrorsTool,
  proxylogTool,
  currentpageTool,
  browserTool,
  visionClickTool,
  responsiveAuditTool,
  snapshotTool,
  inboxTool,
  tunnelTool,
  daemonTool,
] as const;

export type ToolName = (typeof DEFINITIONS)[number]["name"];

export const TOOLS = DEFINITIONS as readonly ToolDefinition[];
