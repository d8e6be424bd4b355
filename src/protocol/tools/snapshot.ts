import { z } from "zod";
import { proxyId } from "../parameters.ts";
import { defineTool } from "../tool.ts";
import { viewportSide } from "./responsive-audit.ts";

const box = { x: z.number(), y: z.number(), width: z.number(), height: z.number() };
const TAKING = ["proxy_id", "pages", "mask", "diff_threshold"] as const;
const NAMED = { required: ["name"], positional: ["name"] } as const;

export const snapshotTool = defineTool({
  name: "snapshot",
  description: "Visual regression: save screenshots of pages as a baseline, and compare with it later.",
  summary: "Save screenshots of pages as a baseline, and compare with it later",
  effect: "destructive",
  input: z.object({
    action: z.enum(["baseline", "compare", "list", "get", "delete"]),
    name: z.string().max(100).optional().describe("The baseline's name"),
    baseline: z.string().max(100).optional().describe("The baseline to compare with"),
    proxy_id: proxyId,
    pages: z
      .array(
        z.object({
          url: z.string().max(2000),
          viewport: z.object({ width: viewportSide, height: viewportSide }).optional(),
          screenshot_data: z.string().optional(),
        }),
      )
      .max(50)
      .optional()
      .describe(
        "URLs or paths, at 1280×720 unless told, with a base64 PNG to use your own. By default the current page, or for compare the baseline's",
      ),
    mask: z.array(z.string().max(500)).max(50).optional().describe("Selectors of what may differ"),
    diff_threshold: z
      .number()
      .min(0)
      .max(1)
      .optional()
      .describe("The share of pixels that may differ; 0.01, or the baseline's"),
  }),
  hints: { mask: "selectors to ignore", diff_threshold: "0-1" },
  output: z.looseObject({
    success: z.boolean().optional(),
    name: z.string().optional(),
    path: z.string().optional(),
    report_path: z.string().optional(),
    pages: z
      .array(
        z.looseObject({
          url: z.string(),
          diff_percentage: z.number().optional(),
          has_changes: z.boolean().optional(),
          diff_image_path: z.string().optional(),
          regions: z.array(z.object({ ...box, elements: z.array(z.string()) })).optional(),
        }),
      )
      .optional(),
    summary: z
      .object({
        total_pages: z.number(),
        pages_changed: z.number(),
        pages_unchanged: z.number(),
        average_diff: z.number(),
        has_regressions: z.boolean(),
      })
      .optional(),
    count: z.number().optional(),
    baselines: z.array(z.looseObject({ name: z.string() })).optional(),
  }),
  actions: {
    baseline: {
      summary: "Take a baseline, replacing one of that name",
      example: "agnt snapshot baseline main --pages / --pages /cart",
      ...NAMED,
      optional: TAKING,
    },
    compare: {
      summary: "Compare with a baseline; the command exits with 1 on a regression",
      example: "agnt snapshot compare main --mask .clock",
      optional: ["baseline", "name", ...TAKING],
      positional: ["baseline"],
    },
    list: { summary: "List the baselines", example: "agnt snapshot list" },
    get: { summary: "Show a baseline's pages and files", example: "agnt snapshot get main", ...NAMED },
    delete: { summary: "Delete a baseline", example: "agnt snapshot delete main", ...NAMED },
  },
});
