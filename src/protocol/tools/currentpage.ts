import { z } from "zod";
import { id, proxyId } from "../parameters.ts";
import { defineTool } from "../tool.ts";

const session = z.looseObject({
  id: z.string(),
  url: z.string(),
  page_title: z.string(),
  start_time: z.string(),
  last_activity: z.string(),
  active: z.boolean(),
  resource_count: z.number(),
  error_count: z.number(),
  load_time_ms: z.number(),
  interaction_count: z.number(),
  mutation_count: z.number(),
});

const ONE_TAB = {
  optional: ["proxy_id", "session_id", "detail", "limit"],
  positional: ["session_id"],
} as const;

export const currentpageTool = defineTool({
  name: "currentpage",
  description: "The tabs open through a proxy: their URL, errors, timings, and what the user did.",
  summary: "See the tabs that are open through a proxy, and what happened in them",
  effect: "additive",
  input: z.object({
    proxy_id: proxyId,
    action: z.enum(["list", "get", "summary", "clear"]).default("list"),
    session_id: id
      .optional()
      .describe("A tab, such as page-1; by default the one that the user focused last"),
    detail: z
      .array(z.enum(["interactions", "mutations", "errors", "resources"]))
      .optional()
      .describe("The lists to include; get has all four by default, and summary none"),
    limit: z.number().int().min(1).max(1000).default(5).describe("How many entries of each list"),
  }),
  output: z.object({
    count: z.number().optional(),
    sessions: z.array(session).optional(),
    session: session.optional(),
    success: z.boolean().optional(),
  }),
  actions: {
    list: { summary: "List the tabs", example: "agnt currentpage list", optional: ["proxy_id"] },
    get: {
      summary: "Show a tab with its newest errors, interactions and mutations, and its slowest resources",
      example: "agnt currentpage get page-1 --detail interactions --limit 20",
      ...ONE_TAB,
    },
    summary: {
      summary: "Show a tab's counts, timings and viewport",
      example: "agnt currentpage summary",
      ...ONE_TAB,
    },
    clear: {
      summary: "Forget closed tabs, and the history of open ones",
      example: "agnt currentpage clear",
      optional: ["proxy_id"],
    },
  },
});
