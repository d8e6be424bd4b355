import { z } from "zod";
import { defineTool } from "../tool.ts";

export const detectTool = defineTool({
  name: "detect",
  description: "Not built yet.",
  summary: "Not built yet",
  effect: "read-only",
  input: z.object({}),
  output: z.object({}),
});
