import { Failure } from "../protocol/failure.ts";
import type { browserTool } from "../protocol/tools/browser.ts";
import type { Handler } from "./tool.ts";

export const handle: Handler<typeof browserTool> = () => {
  throw new Failure("browser is not built yet.");
};
