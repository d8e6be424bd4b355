import { z } from "zod";
import { duration } from "../../../core/tool/parameters.ts";
import { effects, refusalCode } from "../schemas.ts";

/** Parameters and result fields that several actions share. */

export const words = (help: string, max: number = 2000): z.ZodString => z.string().max(max).describe(help);
export const flag = (help: string): z.ZodDefault<z.ZodBoolean> => z.boolean().default(false).describe(help);
export const count = (help: string, max: number): z.ZodOptional<z.ZodNumber> =>
  z.number().int().min(1).max(max).optional().describe(help);

export const tab = words(
  "A tab of the managed browser (t2), or the user's own (page-1); by default the current one",
  100,
);
export const timeout = duration("ms")
  .optional()
  .describe("How long to wait, like 5s; a bare number is milliseconds");
export const url = words(
  "A URL, or a path of the proxy or the current page; for wait and requests, a part of one",
  1_000_000,
);
export const text = words(
  "The text to type, to select, to wait for, to expect, or to answer a prompt with",
  1_000_000,
);
export const secret = words(
  "The name of a variable, from the environment or .env, whose value is used and never shown: text to type, or user:password for a page with Basic authentication",
  200,
).optional();
export const selector = words("An element, by a CSS selector").optional();
export const double = flag("Double-click");

const distance = z.number().min(-1_000_000).max(1_000_000);
export const offset = z.object({ x: distance, y: distance });
export const at = offset
  .optional()
  .describe("A point in the element, in CSS pixels from its top left corner");

export const inTab = { tab: tab.optional(), timeout };

/** What every action takes. */
export const explaining = {
  explain: flag("Add the story: the app's functions that ran, in the page and the server, with their values"),
  focus: words(
    "A file or a function that the story opens, with its locals and the branches not taken",
    500,
  ).optional(),
};

/** The tool's flat schema has it as a text, so a list of points is taken as its JSON. */
export const path = z
  .preprocess((given) => (Array.isArray(given) ? JSON.stringify(given) : given), z.string().max(20_000))
  .optional()
  .describe(
    'requests: a part of a JSON body, such as items[*].id. drag: points from the element\'s top left corner, such as "10,10 80,40". pdf and record: the file to write',
  );

/** The ways to name an element. */
export const element = {
  ref: words("An element, from a snapshot", 200).optional(),
  selector,
  role: words("An element, by its role", 100).optional(),
  name: words("An element, by its whole accessible name").optional(),
  row: words("With selector, role or name: words of the row that the element is in").optional(),
  ...inTab,
};

export const stepOutput = {
  status: z.enum(["ok", "refused", "failed"]),
  code: refusalCode,
  message: z.string(),
  step: z.string(),
  ref: z.string(),
  url: z.string(),
  title: z.string(),
  targetId: z.string(),
  synthetic: z.boolean(),
  shown_before: z.boolean().describe("The page showed expect_text before the click too"),
  effects,
  story: z.string(),
};

export const value = words(
  "For select, an option's label or value, or several with commas; for expect, the value that the element must have",
);
