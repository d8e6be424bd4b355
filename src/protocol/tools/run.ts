import { z } from "zod";
import { defineTool } from "../tool.ts";

export const runTool = defineTool({
  name: "run",
  description: "Not built yet.",
  summary: "Not built yet",
  effect: "read-only",
  input: z.object({}),
  output: z.object({}),
});
