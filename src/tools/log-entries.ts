import { responseMessage } from "../errors/response-message.ts";
import type { TimelineEvent } from "../protocol/events.ts";
import { oneLine } from "../protocol/text.ts";
import { formatTime } from "../protocol/time.ts";

/** How `proxylog` and `currentpage` show an event. */

export function entryFields({ seq, time, url, tab, data }: TimelineEvent): Record<string, unknown> {
  return { id: `log-${seq}`, timestamp: formatTime(time), url, tab, ...JSON.parse(JSON.stringify(data)) };
}

export function entryLine(event: TimelineEvent): string {
  const took = event.type === "http" ? ` (${event.data.duration_ms}ms)` : "";
  return `${formatTime(event.time).slice(11)} ${event.type} ${entrySummary(event)}${took}`;
}

export function entrySummary(event: TimelineEvent): string {
  return oneLine(describe(event), 300);
}

function describe({ type, url, data }: TimelineEvent): string {
  switch (type) {
    case "http": {
      const said = data.error ?? (data.status_code >= 400 ? responseMessage(data.response_body) : "");
      return `${data.method} ${url} ${data.status_code || "no response"} ${said && JSON.stringify(said)}`;
    }
    case "error":
      return data.message;
    case "custom":
      return `${data.level}: ${data.message} ${JSON.stringify(data.data) ?? ""}`;
    case "performance": {
      const vitals = Object.entries(data.vitals).map(([name, value]) => `${name}=${value}`);
      return `${url} load=${data.load_event_end}ms resources=${data.resources.length} ${vitals.join(" ")}`;
    }
    case "interaction": {
      const detail = data.key ?? data.value ?? data.target.text;
      return `${data.event_type} ${data.target.selector} ${detail ? JSON.stringify(detail) : ""}`;
    }
    case "mutation":
      return `${data.mutation_type} ${data.target.selector} ${data.attribute?.name ?? ""}`;
    default:
      return JSON.stringify(data);
  }
}
