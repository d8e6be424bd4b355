import { z } from "zod";
import { duration, raw } from "../parameters.ts";
import { defineTool } from "../tool.ts";
import { boxInput, capture, effects, point, refusalCode, visionCandidate } from "./observations.ts";

export const VISION_PROVIDERS = ["caller", "ocr", "codex", "claude", "gemini", "command"] as const;
export const REGIONS = ["left-panel", "center-map", "top-bar"] as const;

export const visionClickTool = defineTool({
  name: "vision_click",
  description:
    "Last resort: click something that has no ref (canvas, map, chart). " +
    "Call with target and follow the replies; it verifies before clicking.",
  summary: "Click a target that has no ref, found in a picture and verified before the click",
  effect: "destructive",
  input: z.object({
    target: z.string().trim().min(1).max(500).describe("What to click, in words"),
    capture_id: z.string().max(100).optional().describe("The capture or observation to look in"),
    bbox: boxInput.optional().describe("Where the target is, in the image pixels of that capture"),
    confidence: z.number().optional().describe("How sure that is, from 0 to 1; required with a bbox"),
    reason: z.string().max(2000).optional().describe("Why that is the target"),
    clip: boxInput.optional().describe("Look only in this part of the viewport, in CSS pixels"),
    region: z.enum(REGIONS).optional().describe("Look only in this part of the viewport"),
    provider: z
      .enum(VISION_PROVIDERS)
      .optional()
      .describe("Who locates it; by default AGNT_VISION, else caller"),
    min_confidence: z
      .number()
      .min(0)
      .max(1)
      .optional()
      .describe("Refuse a match under this; by default 0.75"),
    double: z.boolean().default(false).describe("Double-click"),
    expect_text: z
      .string()
      .max(2000)
      .optional()
      .describe("Text that the page must show afterwards; a destructive target needs it"),
    dry_run: z.boolean().default(false).describe("Do everything but click"),
    verify_before_click: z
      .boolean()
      .default(false)
      .describe("Verify in a magnified crop even when a ref matches"),
    timeout: duration("ms").optional().describe("How long the call may take, for a slow provider"),
    raw,
  }),
  unlisted: ["verify_before_click"],
  output: z.object({
    status: z.enum(["capture", "verify", "clicked", "dry_run", "refused"]),
    code: refusalCode.optional(),
    message: z.string(),
    capture: capture.optional(),
    candidate: visionCandidate.optional(),
    method: z.enum(["ref", "coordinate"]).optional(),
    ref: z.string().optional(),
    point: point.optional().describe("In CSS pixels of the viewport"),
    effects: effects.optional(),
  }),
  usage: { example: 'agnt browser vision-click "Checkout" --provider ocr', positional: ["target"] },
});
