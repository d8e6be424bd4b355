import { z } from "zod";
import { LOG_TYPES } from "../events.ts";
import { proxyId, raw } from "../parameters.ts";
import { defineTool } from "../tool.ts";
import { logStats } from "./proxy.ts";

const counts = z.record(z.string(), z.number());
const HTTP_FILTERS = ["methods", "url_pattern", "status_codes", "since", "until"] as const;

export const proxylogTool = defineTool({
  name: "proxylog",
  description: "Search a proxy's log of requests and page events. raw:true gives headers and bodies.",
  summary: "Search a proxy's log of requests and page events",
  effect: "additive",
  input: z.object({
    proxy_id: proxyId,
    action: z.enum(["query", "summary", "stats", "clear", "har"]).default("query"),
    types: z.array(z.enum(LOG_TYPES)).optional().describe("Only these types of entry"),
    methods: z.array(z.string().max(20)).max(20).optional().describe("Only requests with these methods"),
    url_pattern: z.string().max(2000).optional().describe("Only entries whose URL contains this"),
    status_codes: z.array(z.number().int()).max(100).optional().describe("Only requests answered with these"),
    since: z.string().max(100).optional().describe("From this time, or this long ago"),
    until: z.string().max(100).optional().describe("Up to this time, or this long ago"),
    limit: z.number().int().min(1).max(100_000).default(100).describe("How many of the newest entries"),
    raw,
  }),
  hints: { url_pattern: "substring", since: "time or 5m" },
  output: z.object({
    count: z.number().optional(),
    entries: z
      .array(z.object({ type: z.string(), timestamp: z.string(), data: z.record(z.string(), z.unknown()) }))
      .optional(),
    by_type: counts.optional(),
    by_status: counts.optional(),
    by_method: counts.optional(),
    errors: z.array(z.object({ message: z.string(), count: z.number() })).optional(),
    stats: logStats.optional(),
    file_path: z.string().optional(),
    success: z.boolean().optional(),
  }),
  actions: {
    query: {
      summary: "Show the newest entries, oldest first",
      example: "agnt proxylog query --types http --status-codes 500 --since 5m",
      optional: ["proxy_id", "types", ...HTTP_FILTERS, "limit", "raw"],
    },
    summary: {
      summary: "Count entries by type, status and method, and list the distinct errors",
      example: "agnt proxylog summary --since 10m",
      optional: ["proxy_id", "types", ...HTTP_FILTERS],
    },
    stats: { summary: "Show how full the log is", example: "agnt proxylog stats", optional: ["proxy_id"] },
    clear: { summary: "Empty the log", example: "agnt proxylog clear", optional: ["proxy_id"] },
    har: {
      summary: "Write the requests to a HAR 1.2 file",
      example: "agnt proxylog har --url-pattern /api",
      optional: ["proxy_id", ...HTTP_FILTERS],
    },
  },
});
