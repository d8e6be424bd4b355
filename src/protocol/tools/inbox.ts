import { z } from "zod";
import { MAX_MESSAGE_TEXT, MESSAGE_STATES, MESSAGE_TYPES } from "../inbox.ts";
import { duration, raw } from "../parameters.ts";
import { defineTool } from "../tool.ts";

export const inboxTool = defineTool({
  name: "inbox",
  description:
    "Messages, sketches and design requests that the user sent from the page. " +
    "read takes the new ones; wait blocks for one; reply answers in the page; list shows history.",
  summary: "Read and answer what the user sent from the page",
  effect: "additive",
  input: z.object({
    action: z.enum(["read", "wait", "reply", "list"]).default("read"),
    timeout: duration().optional().describe("How long to wait; by default 25s"),
    message: z.string().trim().min(1).max(MAX_MESSAGE_TEXT).optional().describe("The answer to show"),
    raw,
  }),
  output: z.object({
    count: z.number(),
    messages: z.array(
      z.object({
        id: z.string(),
        type: z.enum(MESSAGE_TYPES),
        state: z.enum(MESSAGE_STATES),
        reason: z.string().optional(),
        text: z.string(),
        page: z.string(),
        proxy_id: z.string().optional(),
        attachments: z.array(z.object({ type: z.string() })),
        time: z.string(),
      }),
    ),
  }),
  actions: {
    read: {
      summary: "Take the messages that are waiting, which marks them delivered",
      example: "agnt inbox read",
      optional: ["raw"],
    },
    wait: {
      summary: "Like read, but wait for a message if there is none",
      example: "agnt inbox wait --timeout 5m",
      optional: ["timeout", "raw"],
    },
    reply: {
      summary: "Show an answer in the page's panel",
      example: 'agnt inbox reply "Fixed: the total was read before the cart loaded"',
      required: ["message"],
      optional: ["raw"],
      positional: ["message"],
    },
    list: {
      summary: "Show the latest messages and their states",
      example: "agnt inbox list",
      optional: ["raw"],
    },
  },
});
