import { Failure } from "../protocol/failure.ts";
import type { procTool } from "../protocol/tools/proc.ts";
import type { Handler } from "./tool.ts";

export const handle: Handler<typeof procTool> = () => {
  throw new Failure("proc is not built yet.");
};
