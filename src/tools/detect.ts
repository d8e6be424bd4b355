import { Failure } from "../protocol/failure.ts";
import type { detectTool } from "../protocol/tools/detect.ts";
import type { Handler } from "./tool.ts";

export const handle: Handler<typeof detectTool> = () => {
  throw new Failure("detect is not built yet.");
};
