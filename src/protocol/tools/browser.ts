import { z } from "zod";
import { defineTool } from "../tool.ts";

export const browserTool = defineTool({
  name: "browser",
  description: "Not built yet.",
  summary: "Not built yet",
  effect: "read-only",
  input: z.object({}),
  output: z.object({}),
});
