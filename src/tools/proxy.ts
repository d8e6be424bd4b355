import { Failure } from "../protocol/failure.ts";
import type { proxyTool } from "../protocol/tools/proxy.ts";
import type { Handler } from "./tool.ts";

export const handle: Handler<typeof proxyTool> = () => {
  throw new Failure("proxy is not built yet.");
};
