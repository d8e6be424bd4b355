import { oneLine } from "../protocol/text.ts";
import { formatDuration } from "../protocol/time.ts";
import { type ErrorEntry, formatLocation, type Incident, type SourceLocation } from "./entry.ts";

const MAX_IN_ACTION_REPLY = 5;

/** The text of `get_errors`. `all` gives the counts, and `shown` the entries. */
export function formatReport(
  shown: readonly Incident[],
  all: readonly Incident[],
  now: number = Date.now(),
): string {
  if (all.length === 0) return "No errors found.";
  const blocks: string[] = [];
  for (const [severity, title] of [
    ["error", "Errors"],
    ["warning", "Warnings"],
  ]) {
    const ofSeverity = (incident: Incident): boolean => incident.severity === severity;
    if (!all.some(ofSeverity)) continue;
    blocks.push(`=== ${title} (${all.filter(ofSeverity).length}) ===`);
    blocks.push(...shown.filter(ofSeverity).map((incident) => formatIncident(incident, now)));
  }
  if (shown.length < all.length)
    blocks.push(`… and ${all.length - shown.length} more. Raise limit to see them.`);
  return blocks.join("\n\n");
}

function formatIncident(incident: Incident, now: number): string {
  const { source, category, message, location, count, lastSeen, older, effects, trigger, page, id } =
    incident;
  const age = `${formatDuration(Math.max(1000, now - lastSeen))} ago`;
  const stale = older ? `, older than the last ${source.startsWith("process") ? "restart" : "reload"}` : "";
  return [
    `[${source}] ${category} (${count}x, ${count > 1 ? "latest " : ""}${age}${stale})`,
    ...message.split("\n").map((line) => `  ${line}`),
    ...locationLines(location),
    ...effects.map((effect) => effectLine(effect, incident)),
    ...(trigger ? [`  after: ${oneLine(trigger, 120)}`] : []),
    ...(page ? [`  page: ${oneLine(page, 200)}`, `  id: ${id}`] : []),
  ].join("\n");
}

/** The few lines that tell an action's errors in its reply. */
export function formatEntries(incidents: readonly Incident[]): string {
  const lines = incidents.slice(0, MAX_IN_ACTION_REPLY).flatMap((incident) => {
    const { source, category, message, location, effects, id, page } = incident;
    return [
      `[${source}] ${category}: ${oneLine(message, 240)}${page ? ` (${id})` : ""}`,
      ...locationLines(location),
      ...effects.map((effect) => effectLine(effect, incident)),
    ];
  });
  const more = incidents.length - MAX_IN_ACTION_REPLY;
  return [...lines, ...(more > 0 ? [`… and ${more} more: see get_errors.`] : [])].join("\n");
}

function locationLines(location: SourceLocation | undefined): string[] {
  if (!location) return [];
  return [`  → ${place(location)}`, ...(location.text ? [`    ${location.text}`] : [])];
}

function effectLine({ source, category, message, location }: ErrorEntry, cause: Incident): string {
  // What only repeats its cause is named, and not quoted again.
  const quoted = cause.message.split("\n", 1)[0]?.slice(0, 60) ?? "";
  const own =
    source === "proxy:http" &&
    (message.includes(JSON.stringify(quoted).slice(1, -1)) || cause.category === "Build error")
      ? message.split(" → ", 1)[0]
      : message;
  const said = own?.includes(quoted) ? "" : `: ${oneLine(own ?? "", 140)}`;
  const elsewhere = location && (!cause.location || place(location) !== place(cause.location));
  return `  then [${source}] ${category}${said}${elsewhere ? ` at ${place(location)}` : ""}`;
}

function place(location: SourceLocation): string {
  return `${oneLine(formatLocation(location), 200)}${location.mapped ? "" : " (not mapped to a source file)"}`;
}
