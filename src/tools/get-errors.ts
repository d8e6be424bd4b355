import { type ErrorEntry, formatLocation } from "../errors/entry.ts";
import { formatReport } from "../errors/format.ts";
import type { EventSource } from "../protocol/events.ts";
import { unknownId } from "../protocol/failure.ts";
import { formatTime, parseMoment } from "../protocol/time.ts";
import type { OutputOf } from "../protocol/tool.ts";
import type { getErrorsTool } from "../protocol/tools/get-errors.ts";
import type { Handler } from "./tool.ts";

export const handle: Handler<typeof getErrorsTool> = async (input, { services, project, caller }) => {
  const { process_id, proxy_id, since, include_warnings, limit } = input;
  const { processes, proxies, errors } = services;
  if (proxy_id) proxies.find(project, proxy_id);
  if (process_id && !processes.ids(project).includes(process_id)) {
    throw unknownId("process", process_id, processes.ids(project), "Start one with run.");
  }
  const from = ({ kind, id }: EventSource): boolean =>
    (!process_id && !proxy_id) ||
    (kind === "process" && id === process_id) ||
    (kind === "proxy" && id === proxy_id);
  const sinceTime = since && since !== "last" ? parseMoment("since", since) : undefined;
  const lastAsked = errors.advance([caller.id, project, process_id, proxy_id].join("\0"));

  const found = await errors.collect(project, {
    from,
    sinceTime,
    sinceSeq: since === "last" ? lastAsked : 0,
  });
  const incidents = found.filter(({ severity }) => include_warnings || severity === "error");
  const shown = incidents.slice(0, limit);
  const error_count = incidents.filter(({ severity }) => severity === "error").length;
  const entries = shown.flatMap((incident) => [
    toFields(incident),
    ...incident.effects.map((effect) => ({ ...toFields(effect), caused_by: incident.id })),
  ]);
  return {
    data: { error_count, warning_count: incidents.length - error_count, errors: entries },
    text: formatReport(shown, incidents),
  };
};

function toFields(entry: ErrorEntry): OutputOf<typeof getErrorsTool>["errors"][number] {
  const {
    id,
    source,
    severity,
    category,
    message,
    location,
    page = "",
    count,
    lastSeen,
    older,
    trigger,
  } = entry;
  return {
    ...{ id, source, severity, category, message },
    location: location ? formatLocation(location) : "",
    location_mapped: location?.mapped,
    source_line: location?.text,
    ...{ page, count, last_seen: formatTime(lastSeen), older, after: trigger },
  };
}
