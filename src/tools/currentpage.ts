import { Failure } from "../protocol/failure.ts";
import type { currentpageTool } from "../protocol/tools/currentpage.ts";
import type { Handler } from "./tool.ts";

export const handle: Handler<typeof currentpageTool> = () => {
  throw new Failure("currentpage is not built yet.");
};
