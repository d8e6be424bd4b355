import { Failure } from "../protocol/failure.ts";
import type { tunnelTool } from "../protocol/tools/tunnel.ts";
import type { Handler } from "./tool.ts";

export const handle: Handler<typeof tunnelTool> = () => {
  throw new Failure("tunnel is not built yet.");
};
