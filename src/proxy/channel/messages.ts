import { z } from "zod";
import type { PageEvent, PageMessage } from "../../protocol/channel.ts";
import { clip } from "../../protocol/text.ts";

/** Any script in the app can write to the channel, so nothing that arrives is believed unchecked. */

const MAX_EVENTS = 500;
const MAX_DATA_LENGTH = 16 * 1024;

const text = (max: number): z.ZodType<string, string> => z.string().transform((value) => clip(value, max));
const list = <Item extends z.ZodType>(item: Item, max: number): z.ZodArray<Item> => z.array(item).max(max);
const [word, line, url, stack] = [text(100), text(500), text(2000), text(8000)];

const element = z.object({
  selector: line,
  tag: word,
  id: word.optional(),
  classes: list(word, 20).optional(),
  text: line.optional(),
});

const control = z.object({
  role: word,
  name: line,
  selector: line.optional(),
  row: line.optional(),
  field: word.optional(),
  type: word.optional(),
});

export const vitalsSchema = z.partialRecord(z.enum(["LCP", "CLS", "INP", "FCP", "TTFB"]), z.number());

const DATA = {
  error: z.object({
    message: text(4000),
    kind: z.enum(["exception", "rejection", "console"]),
    source: url.optional(),
    lineno: z.number().optional(),
    colno: z.number().optional(),
    stack: stack.optional(),
  }),
  custom: z.object({
    level: z.enum(["debug", "info", "warn", "error"]),
    message: text(4000),
    data: z
      .unknown()
      .transform((data) =>
        (JSON.stringify(data)?.length ?? 0) > MAX_DATA_LENGTH ? "[over 16 KB, left out]" : data,
      )
      .optional(),
  }),
  performance: z.object({
    dom_content_loaded: z.number(),
    load_event_end: z.number(),
    first_paint: z.number().optional(),
    first_contentful_paint: z.number().optional(),
    vitals: vitalsSchema,
    resources: list(z.object({ name: line, duration: z.number(), size: z.number() }), 250),
  }),
  interaction: z.object({
    event_type: z.enum(["click", "dblclick", "keydown", "input", "scroll", "focus", "submit", "contextmenu"]),
    target: element,
    control: control.optional(),
    position: z.object({ x: z.number(), y: z.number() }).optional(),
    key: word.optional(),
    value: text(2000).optional(),
    masked: z.boolean().optional(),
  }),
  mutation: z.object({
    mutation_type: z.enum(["added", "removed", "attributes", "characterData"]),
    target: element,
    added: list(element, 10).optional(),
    removed: list(element, 10).optional(),
    attribute: z.object({ name: word, old_value: line.nullable(), new_value: line.nullable() }).optional(),
  }),
  http: z
    .object({
      method: word,
      status_code: z.number(),
      response_body: text(10 * 1024),
      duration_ms: z.number(),
      error: line.optional(),
      stack: stack.optional(),
    })
    .transform((data) => ({ ...data, request_headers: {}, request_body: "", response_headers: {} })),
  trace: z.object({
    subject: text(4000),
    about: z.enum(["request", "error"]),
    stack: stack.optional(),
    trigger: z.enum(["interaction", "load", "background"]).optional(),
    triggered_at: z.number().optional(),
    interaction: line.optional(),
    after_request: url.optional(),
  }),
  refresh: z.object({ cause: z.enum(["load", "hot-update", "rebuild"]) }),
};

const envelope = z.object({ type: z.keyof(z.object(DATA)), url, time: z.number(), data: z.unknown() });

/** One bad event does not cost the rest of its batch. */
function validEvents(events: unknown[]): PageEvent[] {
  return events.flatMap((given) => {
    const event = envelope.safeParse(given).data;
    const data = event && DATA[event.type].safeParse(event.data).data;
    return data ? [{ ...event, data } as PageEvent] : [];
  });
}

const state = z.object({
  url,
  title: line,
  viewport: z.object({ width: z.number(), height: z.number() }),
  focused: z.boolean(),
});

const message = z.discriminatedUnion("type", [
  z.object({ type: z.literal("hello"), key: word, managed: z.boolean(), state }),
  z.object({ type: z.literal("state"), state }),
  z.object({
    type: z.literal("events"),
    now: z.number(),
    events: list(z.unknown(), MAX_EVENTS).transform(validEvents),
  }),
  z.object({ type: z.literal("request"), id: z.number(), name: word, payload: z.unknown().optional() }),
  z.object({
    type: z.literal("answer"),
    id: z.number(),
    value: z.unknown().optional(),
    error: stack.optional(),
  }),
]);

export function parseMessage(json: string): PageMessage | undefined {
  try {
    return message.safeParse(JSON.parse(json)).data;
  } catch {
    return undefined;
  }
}
