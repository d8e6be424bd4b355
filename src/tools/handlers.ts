import type { ToolName } from "../protocol/tools/index.ts";
import type { Reply, ToolContext } from "./tool.ts";

type AnyHandler = (input: never, context: ToolContext) => Promise<Reply> | Reply;

/** A handler loads on its first call, so that the daemon starts without the libraries of tools nobody uses. */
const HANDLERS: Record<ToolName, () => Promise<{ handle: AnyHandler }>> = {
  detect: () => import("./detect.ts"),
  run: () => import("./run.ts"),
  proc: () => import("./proc.ts"),
  proxy: () => import("./proxy.ts"),
  proxylog: () => import("./proxylog.ts"),
  currentpage: () => import("./currentpage.ts"),
  tunnel: () => import("./tunnel.ts"),
  get_errors: () => import("./get-errors.ts"),
  browser: () => import("./browser.ts"),
  vision_click: () => import("./vision-click.ts"),
  responsive_audit: () => import("./responsive-audit.ts"),
  snapshot: () => import("./snapshot.ts"),
  inbox: () => import("./inbox.ts"),
  daemon: () => import("./daemon.ts"),
};

/** The caller has checked the name, and checks the input against that tool's schema. */
export async function loadHandler(
  name: string,
): Promise<(input: Record<string, unknown>, context: ToolContext) => Promise<Reply> | Reply> {
  const { handle } = await HANDLERS[name as ToolName]();
  return (input, context) => handle(input as never, context);
}
