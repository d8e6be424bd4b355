import { z } from "zod";
import { defineTool } from "../tool.ts";

export const tunnelTool = defineTool({
  name: "tunnel",
  description: "Not built yet.",
  summary: "Not built yet",
  effect: "read-only",
  input: z.object({}),
  output: z.object({}),
});
