import { Failure } from "../protocol/failure.ts";
import type { visionClickTool } from "../protocol/tools/vision-click.ts";
import type { Handler } from "./tool.ts";

export const handle: Handler<typeof visionClickTool> = () => {
  throw new Failure("vision_click is not built yet.");
};
