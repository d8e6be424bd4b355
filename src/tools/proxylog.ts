import { Failure } from "../protocol/failure.ts";
import type { proxylogTool } from "../protocol/tools/proxylog.ts";
import type { Handler } from "./tool.ts";

export const handle: Handler<typeof proxylogTool> = () => {
  throw new Failure("proxylog is not built yet.");
};
