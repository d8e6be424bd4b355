import { z } from "zod";
import { MAX_TIMER_MS, parseDuration, type TimeUnit } from "./time.ts";
import { RAW_HELP } from "./tool.ts";

/** Parameter schemas that several tools share. */

export const id: z.ZodString = z.string().trim().min(1).max(100);

export const port: z.ZodNumber = z.number().int().min(0).max(65_535);

export const proxyId = id.optional().describe("The proxy; may be left out where the project has only one");

export const raw = z.boolean().default(false).describe(RAW_HELP);

export const everyProject = z.boolean().default(false).describe("List every project, not only this one");

/** `30s`, `5m` or `1h30m`, handed to the handler in milliseconds. */
export function duration(bareUnit: TimeUnit = "s"): z.ZodPipe<z.ZodString, z.ZodTransform<number, string>> {
  return z.string().transform((text, context) => {
    const ms = parseDuration(text, bareUnit);
    if (ms !== undefined && ms <= MAX_TIMER_MS) return ms;
    context.addIssue(`${JSON.stringify(text)} is not a duration up to 24d; write it like 30s, 5m or 1h30m`);
    return z.NEVER;
  });
}
