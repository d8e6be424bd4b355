import { z } from "zod";
import { defineTool } from "../tool.ts";

export const detectTool = defineTool({
  name: "detect",
  description: "The project's type, package manager and the scripts that run can start.",
  summary: "Show the project's type, package manager and scripts",
  effect: "read-only",
  input: z.object({
    path: z.string().max(4096).optional().describe("The folder to look at; by default the project"),
  }),
  output: z.object({
    type: z.enum(["go", "node", "python", "unknown"]),
    name: z.string(),
    scripts: z.array(z.string()),
    package_manager: z.string().optional(),
    metadata: z.record(z.string(), z.string()),
    message: z.string().optional(),
  }),
  usage: { example: "agnt detect", positional: ["path"] },
});
