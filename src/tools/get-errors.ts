import { Failure } from "../protocol/failure.ts";
import type { getErrorsTool } from "../protocol/tools/get-errors.ts";
import type { Handler } from "./tool.ts";

export const handle: Handler<typeof getErrorsTool> = () => {
  throw new Failure("get_errors is not built yet.");
};
