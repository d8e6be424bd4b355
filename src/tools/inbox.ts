import { Failure } from "../protocol/failure.ts";
import type { inboxTool } from "../protocol/tools/inbox.ts";
import type { Handler } from "./tool.ts";

export const handle: Handler<typeof inboxTool> = () => {
  throw new Failure("inbox is not built yet.");
};
