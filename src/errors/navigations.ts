import type { InteractionData, TimelineEvent } from "../protocol/events.ts";
import { isNavigation } from "../proxy/inject/eligibility.ts";
import type { Occurrence } from "./occurrence.ts";

/** A form's answer may take this long to lead to the page that fails. */
const MAX_LEAD_MS = 10_000;
/** A page that is leaving is slow to tell what was last done in it. */
const CLOCK_SLACK_MS = 500;

/** A request for a whole page, which no script made and so none tells of. */
export function isPageLoad({ event }: Occurrence): boolean {
  return event.type === "http" && isNavigation(event.data.request_headers);
}

/** Puts a page that failed to load down to the link or form that led there: the last thing done on its referrer. */
export function traceNavigations(
  occurrences: readonly Occurrence[],
  events: readonly TimelineEvent<"interaction" | "refresh">[],
): void {
  for (const occurrence of occurrences.filter(isPageLoad)) {
    const { event, subject } = occurrence;
    const referrer = event.type === "http" && event.data.request_headers.referer;
    if (!referrer) continue;
    const before = events.filter(
      ({ time }) => event.time - MAX_LEAD_MS <= time && time <= event.time + CLOCK_SLACK_MS,
    );
    const lead = before
      .filter((one) => one.type === "interaction")
      .findLast(({ url, data }) => url.split("#", 1)[0] === referrer && mayNavigate(data));
    if (!lead) continue;
    // A load is dated from its start, so the failed page's own is among them. Any other has used the click up.
    const loads = before.filter(
      ({ type, tab, seq, time }) =>
        type === "refresh" && tab === lead.tab && seq > lead.seq && time < event.time,
    );
    if (loads.length > 1 || loads.some(({ url }) => !url.includes(event.url))) continue;
    occurrence.traceEvent = lead;
    occurrence.trace = {
      about: "request",
      subject,
      trigger: "interaction",
      triggered_at: lead.time,
      interaction: inWords(lead.data),
    };
  }
}

function mayNavigate({ event_type, key }: InteractionData): boolean {
  return event_type === "click" || key === "Enter";
}

function inWords({ event_type, control, target }: InteractionData): string {
  const what = control ? `${control.role} "${control.name}"` : `${target.tag} "${target.text ?? ""}"`;
  return `${event_type === "click" ? "click" : "press Enter in"} ${what}`;
}
