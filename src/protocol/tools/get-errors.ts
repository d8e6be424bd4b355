import { z } from "zod";
import { id, raw } from "../parameters.ts";
import { defineTool } from "../tool.ts";

export const getErrorsTool = defineTool({
  name: "get_errors",
  description:
    "Current errors of dev servers, requests and pages, merged, cause first, at their source lines.",
  summary: "Show the current errors of processes, requests and pages, at their source lines",
  effect: "read-only",
  input: z.object({
    process_id: id.optional().describe("Only this process's"),
    proxy_id: id.optional().describe("Only this proxy's; with process_id, those of both"),
    since: z
      .string()
      .max(100)
      .optional()
      .describe("A time, a duration such as 5m, or last: since this client last asked"),
    include_warnings: z.boolean().default(true).describe("Also show warnings"),
    limit: z.number().int().min(1).max(1000).default(25).describe("How many to show"),
    raw,
  }),
  hints: { since: "time, 5m, or last" },
  output: z.object({
    error_count: z.number(),
    warning_count: z.number(),
    errors: z.array(
      z.object({
        id: z.string(),
        source: z.string(),
        severity: z.enum(["error", "warning"]),
        category: z.string(),
        message: z.string(),
        location: z.string(),
        location_mapped: z.boolean().optional(),
        source_line: z.string().optional(),
        page: z.string(),
        count: z.number(),
        last_seen: z.string(),
        older: z.boolean(),
        after: z.string().optional(),
        caused_by: z.string().optional(),
      }),
    ),
  }),
  usage: { example: "agnt errors --since 5m" },
});
