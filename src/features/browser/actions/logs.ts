import { z } from "zod";
import type { Tab } from "../../../core/tabs/tab.ts";
import type { EventType, TimelineEvent } from "../../../core/timeline/events.ts";
import type { Body } from "../../../core/timeline/kinds/network.ts";
import { agentOf } from "../../../core/tool/agent.ts";
import type { Reply } from "../../../core/tool/context.ts";
import { Failure, UsageFailure } from "../../../lib/failure.ts";
import { pickJson } from "../../../lib/json-path.ts";
import { clip, oneLine, plural, withoutControls } from "../../../lib/text.ts";
import { formatTime, parseMoment } from "../../../lib/time.ts";
import { compilePattern } from "../../../lib/user-pattern.ts";
import type { BrowserContext, TabContext } from "../context.ts";
import { type Activity, hitEntry, isListed, lineOf, logEntry, networkEntry } from "../steps/activity.ts";
import { type Action, defineAction } from "./action.ts";
import { count, flag, path, tab, url, words } from "./parameters.ts";

/** What a tab has logged and requested, through all the pages that it has shown. */

const DEFAULT_LIMIT = 50;
const MAX_SHOWN = { line: 1000, body: 6000 };
const MAX_READERS = 100;
const MAX_STREAMED = 20;
const RANKS = { debug: 0, log: 1, info: 1, warn: 2, error: 3 };

const since = words(
  "A time, a duration such as 5m, a step such as s7, or last: since this agent last asked",
  100,
).optional();
const limit = count(`How many of the newest entries; ${DEFAULT_LIMIT} by default`, 1000);
const entries = z.array(z.looseObject({ timestamp: z.string(), step: z.string().optional() }));

export const LOG_ACTIONS: Action[] = [
  defineAction({
    name: "console",
    summary: "What the tab has logged and thrown, with values and source lines",
    example: "agnt browser console --level warn --since 5m",
    input: {
      level: z
        .enum(["debug", "log", "info", "warn", "error"])
        .optional()
        .describe("Only this level and those above it"),
      grep: words("A regular expression (RE2) for the messages wanted; (?i) ignores case").optional(),
      since,
      limit,
      tab: tab.optional(),
    },
    hints: { since: "5m, or last" },
    unlisted: ["level", "limit"],
    output: { count: z.number(), left_out: z.number(), entries },
    needs: "browser",
    async run(browser, input) {
      const context = { ...browser, tab: browser.workspace.lastKnownTab(browser.caller, input.tab) };
      const grep = input.grep ? await compilePattern("grep", input.grep) : undefined;
      const matches = (event: TimelineEvent<"console" | "custom" | "error" | "hit">): boolean => {
        const level = event.type === "hit" ? "log" : event.type === "error" ? "error" : event.data.level;
        const text = (): string =>
          event.type === "hit" ? lineOf(hitEntry(event), Infinity) : event.data.message;
        return RANKS[level] >= RANKS[input.level ?? "debug"] && (grep?.test(text()) ?? true);
      };
      await browser.workspace.parts.debugInUse()?.flushProbes(context.tab.project);
      const read = await readTab(context, ["console", "custom", "error", "hit"], input, matches);
      const shown = await Promise.all(
        read.events.map((event) => (event.type === "hit" ? hitEntry(event) : logEntry(context, event))),
      );
      return listing("entries", shown, read, `${context.tab.id} has logged nothing`);
    },
  }),
  defineAction({
    name: "requests",
    summary: "The tab's requests and socket messages; with request_id, one of them with its body",
    example: "agnt browser requests --url /api --since last",
    input: {
      request_id: words("One request or message, from this list", 100).optional(),
      path,
      headers: flag("With request_id: give the headers too"),
      url: url.optional(),
      since,
      limit,
      tab: tab.optional(),
    },
    positional: ["request_id"],
    unlisted: ["path", "headers"],
    output: { requests: entries, request: z.looseObject({ request_id: z.string() }) },
    needs: "browser",
    async run(context, input) {
      const { request_id, path, headers } = input;
      if (request_id !== undefined) {
        if (input.url ?? input.since ?? input.limit)
          throw new UsageFailure("url, since and limit filter the list, so leave them out with request_id.");
        return oneRequest(context, request_id, path, headers);
      }
      if (path !== undefined || headers)
        throw new UsageFailure("path and headers are of one request, so give its request_id too.");
      const tab = context.workspace.lastKnownTab(context.caller, input.tab);
      const read = await readTab(
        { ...context, tab },
        ["http", "message"],
        input,
        (event) => isListed(event) && event.url.includes(input.url ?? ""),
      );
      const shown = read.events
        .sort((a, b) => a.time - b.time)
        .flatMap((event) => withStreamedMessages(event, tab));
      return listing("requests", shown, read, `${tab.id} has made no request`);
    },
  }),
];

interface Read<Type extends EventType> {
  events: TimelineEvent<Type>[];
  /** How many more matched. */
  leftOut: number;
  /** The entries that were left out are newer, and the next `since: "last"` gives them. */
  resumes: boolean;
  isFiltered: boolean;
  hasDropped: boolean;
}

async function readTab<Type extends EventType>(
  { tab, workspace, caller }: TabContext,
  types: Type[],
  {
    since,
    limit = DEFAULT_LIMIT,
    tab: _,
    ...filters
  }: { since?: string; limit?: number; tab?: string; level?: string; grep?: string; url?: string },
  matches: (event: TimelineEvent<Type>) => boolean,
): Promise<Read<Type>> {
  await tab.flush();
  const cursors = workspace.cursors.get(tab) ?? new Map<string, number>();
  workspace.cursors.set(tab, cursors);
  // Each filter reads on by itself, so that none loses what another passed over.
  const reader = [agentOf(caller)?.id, types, filters.level, filters.grep, filters.url].join("\0");
  const plainReader = [agentOf(caller)?.id, types, "", "", ""].join("\0");
  const resumes = since === "last";
  const isStep = /^s\d+$/.test(since ?? "");
  const from = since && !resumes && !isStep ? parseMoment("since", since) : 0;
  const step = isStep ? tab.events(["step"]).find((event) => event.step === since) : undefined;
  if (isStep && !step) throw new Failure(`${tab.id} has no step ${since}. An action's JSON gives its step.`);
  const after = resumes ? Math.max(cursors.get(reader) ?? 0, cursors.get(plainReader) ?? 0) : step?.seq;
  // A probe in a server belongs to no tab, and its hits are in every tab's console.
  const isOwn = (event: TimelineEvent): boolean =>
    event.tab === tab.id || (event.type === "hit" && event.source.kind === "process");
  const all = tab.timeline
    .events(tab.project, { types, after })
    .filter((event) => isOwn(event as TimelineEvent) && event.time >= from && matches(event));
  const events = resumes ? all.slice(0, limit) : all.slice(-limit);
  const leftOut = all.length - events.length;
  cursors.delete(reader);
  cursors.set(reader, resumes && leftOut > 0 ? (events.at(-1)?.seq ?? 0) : tab.timeline.seq);
  if (cursors.size > MAX_READERS) cursors.delete(cursors.keys().next().value as string);
  const isFiltered = Boolean(since ?? filters.level ?? filters.grep ?? filters.url);
  return {
    events,
    leftOut,
    resumes,
    isFiltered,
    hasDropped: !since && hasLost(tab, types),
  };
}

function hasLost({ timeline, project, firstSeq }: Tab, types: EventType[]): boolean {
  return timeline.hasDropped(project, types) || timeline.wasEmptiedAfter(project, firstSeq);
}

function listing(field: string, shown: Activity[], read: Read<EventType>, nothing: string): Reply {
  const { leftOut, resumes, isFiltered, hasDropped } = read;
  const lines: { text: string; count: number }[] = [];
  for (const entry of shown) {
    const text = `${"request_id" in entry ? `${entry.request_id} ` : ""}${lineOf(entry, entry.kind === "log" ? MAX_SHOWN.line : undefined)}`;
    const last = lines.at(-1);
    if (last?.text === text) last.count++;
    else lines.push({ text, count: 1 });
  }
  const text = [
    hasDropped && "… The oldest entries may have left the log.",
    leftOut > 0 && !resumes && `… ${plural(leftOut, "older entry", "older entries")} left out: raise limit.`,
    ...lines.map(({ text, count }) => (count > 1 ? `${text} ×${count}` : text)),
    lines.length === 0 && `${nothing}${isFiltered ? " that matches" : hasDropped ? " since" : ""}.`,
    leftOut > 0 && resumes && `… ${plural(leftOut, "newer entry", "newer entries")} left: ask again.`,
  ];
  return {
    data: { count: shown.length, left_out: leftOut, [field]: shown.map(fieldsOf) },
    text: text.filter(Boolean).join("\n"),
  };
}

function fieldsOf({ kind: _, time, ...entry }: Activity): Record<string, unknown> {
  return { ...entry, timestamp: formatTime(time) };
}

/** An event stream that is read with `fetch` has its messages only in its body. */
function withStreamedMessages(event: TimelineEvent<"http" | "message">, tab: Tab): Activity[] {
  const entry = networkEntry(event, tab.url);
  if (event.type !== "http" || !event.data.response_headers["content-type"]?.includes("event-stream"))
    return [entry];
  const { request_id, url, time, step } = entry;
  const texts = event.data.wholeBody().text.match(/(?<=^data: ?)\S.*/gm) ?? [];
  const shared = {
    kind: "message",
    transport: "eventsource",
    direction: "received",
    request_id,
    url,
    time,
    step,
  } as const;
  const skipped =
    texts.length > MAX_STREAMED ? [`… ${texts.length - MAX_STREAMED} earlier messages are in its body`] : [];
  return [entry, ...[...skipped, ...texts.slice(-MAX_STREAMED)].map((text) => ({ ...shared, text }))];
}

function oneRequest(
  { workspace }: BrowserContext,
  id: string,
  path: string | undefined,
  withHeaders: boolean,
): Reply {
  const {
    project,
    parts: { timeline },
  } = workspace;
  const seq = Number(/^(?:r|log-)?(\d+)$/.exec(id.trim())?.[1]);
  const event = timeline.find(project, "http", seq) ?? timeline.find(project, "message", seq);
  if (!event)
    throw new Failure(
      `No request has the id ${JSON.stringify(id)}, or it has left the log. Call requests for the list.`,
    );
  const entry = networkEntry(event, event.page ?? "");
  const http = event.type === "http" ? event.data : undefined;
  const body =
    event.type === "http"
      ? responseBodyOf(event, timeline.events(project, { types: ["http"] }))
      : { text: event.data.text, truncated: false };
  if (path !== undefined) {
    if (body.truncated)
      throw new Failure(
        `Only the start of ${id}'s body was kept, so path cannot be read from it. Leave path out.`,
      );
    const value = pickJson(body.text, path);
    return { data: { request: { ...fieldsOf(entry), path, value } }, text: JSON.stringify(value) };
  }
  const headers = withHeaders
    ? { request_headers: http?.request_headers, response_headers: http?.response_headers }
    : {};
  const section = (title: string, text: string | undefined): string | false =>
    !!text && `${title}:\n${withoutControls(text)}`;
  const listed = (fields: Record<string, string> = {}): string =>
    Object.entries(fields)
      .map(([name, value]) => `  ${name}: ${oneLine(value, 500)}`)
      .join("\n");
  const isLong = body.text.length > MAX_SHOWN.body;
  const lines = [
    `${entry.request_id} ${lineOf(entry)}`,
    section("Request headers", listed(headers.request_headers)),
    section("Request body", clip(http?.request_body ?? "", MAX_SHOWN.body)),
    section("Response headers", listed(headers.response_headers)),
    section(
      http
        ? `Response body${http.status_code === 304 ? " (the one that the 304 stands for)" : ""}`
        : "Message",
      clip(body.text, MAX_SHOWN.body),
    ),
    body.truncated && (body.text ? "… agnt kept only the start of it." : "agnt could not read its body."),
    !body.truncated && !body.text && "The response has no body.",
    isLong &&
      !body.truncated &&
      `… cut, of ${body.text.length} characters. Pick a part with path, or pass raw.`,
  ];
  const request = {
    ...fieldsOf(entry),
    ...headers,
    request_body: http?.request_body,
    response_body: body.text,
    truncated: body.truncated,
  };
  return { data: { request }, text: lines.filter(Boolean).join("\n") };
}

/** For a 304 or an answer from the cache whose body the tab did not give, that of the last full answer. */
function responseBodyOf(event: TimelineEvent<"http">, all: TimelineEvent<"http">[]): Body {
  const own = event.data.wholeBody();
  if (own.text || (event.data.status_code !== 304 && !own.truncated)) return own;
  const { etag } = event.data.response_headers;
  const earlier = all.findLast(
    ({ seq, url, data }) =>
      seq < event.seq &&
      data.method === "GET" &&
      data.status_code === 200 &&
      url === event.url &&
      data.response_headers.etag === etag &&
      data.response_body !== "",
  );
  return (event.data.status_code === 304 && earlier?.data.wholeBody()) || { text: "", truncated: true };
}
