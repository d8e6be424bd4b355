import { z } from "zod";
import { proxyId, raw } from "../parameters.ts";
import { RESPONSIVE_CHECKS } from "../responsive.ts";
import { defineTool } from "../tool.ts";

export const viewportSide = z.number().int().min(100).max(5000);

export const responsiveAuditTool = defineTool({
  name: "responsive_audit",
  description:
    "Lay a page out at phone, tablet and desktop size, and find overflow, layout and touch faults.",
  summary: "Lay a page out at several sizes, and find overflow, layout and touch faults",
  effect: "read-only",
  input: z.object({
    proxy_id: proxyId,
    url: z
      .string()
      .max(2000)
      .optional()
      .describe("A URL, or a path on the proxy; by default the current page"),
    viewports: z
      .array(z.object({ name: z.string().max(40).optional(), width: viewportSide, height: viewportSide }))
      .max(12)
      .optional()
      .describe("By default mobile 375×667, tablet 768×1024 and desktop 1440×900"),
    checks: z.array(z.enum(RESPONSIVE_CHECKS)).optional().describe("By default all three"),
    timeout: z
      .number()
      .int()
      .min(500)
      .max(120_000)
      .default(10_000)
      .describe("Milliseconds for each viewport"),
    raw,
  }),
  hints: { timeout: "ms a viewport" },
  output: z.object({
    url: z.string(),
    ran_in: z.string(),
    viewports: z.record(
      z.string(),
      z.object({
        width: z.number(),
        issues: z.array(
          z.object({
            type: z.string(),
            severity: z.string(),
            selector: z.string(),
            message: z.string(),
            count: z.number(),
          }),
        ),
      }),
    ),
    summary: z.object({ total: z.number(), critical: z.number(), minor: z.number() }),
    patterns: z.object({ mobileOnly: z.number(), tabletOnly: z.number(), crossViewport: z.number() }),
  }),
  usage: { example: "agnt responsive-audit /checkout --checks overflow", positional: ["url"] },
});
