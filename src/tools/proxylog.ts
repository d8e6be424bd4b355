import { LOG_TYPES, type TimelineEvent } from "../protocol/events.ts";
import { formatTime, parseMoment } from "../protocol/time.ts";
import type { InputOf } from "../protocol/tool.ts";
import type { proxylogTool } from "../protocol/tools/proxylog.ts";
import type { DevProxy } from "../proxy/proxy.ts";
import { toHar } from "../proxy/traffic/har.ts";
import { isFailedRequest } from "../timeline/noise.ts";
import { entryFields, entryLine, entrySummary } from "./log-entries.ts";
import type { Handler } from "./tool.ts";

const MAX_DISTINCT_ERRORS = 20;
const FOOTER_BYTES = 200;

export const handle: Handler<typeof proxylogTool> = async (input, { services, project, textBytes }) => {
  const proxy = services.proxies.find(project, input.proxy_id);
  switch (input.action) {
    case "query": {
      const matching = select(proxy, input);
      const shown = matching.slice(-input.limit);
      const entries = shown.map((event) => ({
        type: event.type,
        timestamp: formatTime(event.time),
        data: entryFields(event),
      }));
      return {
        data: { count: entries.length, entries },
        text: formatEntries(shown, matching.length, textBytes),
      };
    }
    case "summary":
      return { data: summarize(select(proxy, input)) };
    case "stats":
      return { data: { stats: proxy.log.stats(LOG_TYPES) } };
    case "clear":
      proxy.log.clear();
      return { data: { success: true } };
    case "har": {
      const requests = select(proxy, input).filter((event) => event.type === "http");
      const har = JSON.stringify(toHar(requests, new URL(proxy.localUrl).origin), null, 2);
      return {
        data: { count: requests.length, file_path: await services.captures.save(proxy.id, "har", har) },
      };
    }
  }
};

function select(proxy: DevProxy, filter: InputOf<typeof proxylogTool>): TimelineEvent[] {
  const { types, url_pattern = "", status_codes = [] } = filter;
  const methods = (filter.methods ?? []).map((method) => method.toUpperCase());
  const since = filter.since ? parseMoment("since", filter.since) : -Infinity;
  const until = filter.until ? parseMoment("until", filter.until) : Infinity;
  return proxy.log.events({ types: types?.length ? types : LOG_TYPES }).filter((event) => {
    if (event.time < since || event.time > until || !event.url.includes(url_pattern)) return false;
    if (event.type !== "http") return methods.length === 0 && status_codes.length === 0;
    const { method, status_code } = event.data;
    return (
      (methods.length === 0 || methods.includes(method)) &&
      (status_codes.length === 0 || status_codes.includes(status_code))
    );
  });
}

/** Where they do not all fit, the newest are the ones to keep. */
function formatEntries(shown: TimelineEvent[], matching: number, textBytes: number): string {
  if (matching === 0) return "No entries match.";
  const lines: string[] = [];
  let room = textBytes - FOOTER_BYTES;
  for (const event of shown.toReversed()) {
    const line = entryLine(event);
    room -= Buffer.byteLength(line) + 1;
    if (room < 0) break;
    lines.unshift(line);
  }
  const older = matching - lines.length;
  return [
    ...(older > 0 ? [`… ${older} older left out: reach them with until, limit or a filter.`] : []),
    ...lines,
  ].join("\n");
}

function summarize(events: TimelineEvent[]): {
  count: number;
  by_type: Record<string, number>;
  by_status: Record<string, number>;
  by_method: Record<string, number>;
  errors: { message: string; count: number }[];
} {
  const requests = events.filter((event) => event.type === "http");
  const faults = events.filter(
    (event) => event.type === "error" || (event.type === "http" && isFailedRequest(event)),
  );
  return {
    count: events.length,
    by_type: tally(events.map(({ type }) => type)),
    by_status: tally(requests.map(({ data }) => String(data.status_code))),
    by_method: tally(requests.map(({ data }) => data.method)),
    errors: Object.entries(tally(faults.map(entrySummary)))
      .map(([message, count]) => ({ message, count }))
      .sort((a, b) => b.count - a.count)
      .slice(0, MAX_DISTINCT_ERRORS),
  };
}

function tally(values: string[]): Record<string, number> {
  return Object.fromEntries(
    [...Map.groupBy(values, (value) => value)].map(([value, all]) => [value, all.length]),
  );
}
