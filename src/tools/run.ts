import { Failure } from "../protocol/failure.ts";
import type { runTool } from "../protocol/tools/run.ts";
import type { Handler } from "./tool.ts";

export const handle: Handler<typeof runTool> = () => {
  throw new Failure("run is not built yet.");
};
