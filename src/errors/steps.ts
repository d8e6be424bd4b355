import type { InteractionData, TimelineEvent } from "../protocol/events.ts";

const MAX_STEPS = 20;
/** Keys that do something by themselves. What the others type is in the `input` step that follows. */
const ACTING_KEYS = ["Enter", "Escape", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"];

/** What the agent can do that leaves no interaction to repeat. */
const UNRECORDED_ACTIONS = ["drag", "upload", "hover", "scroll", "dialog"];

/** An interaction, with where and when it happened. */
export type RecordedStep = InteractionData & { url: string; time: number };

/** How to make an error happen again: open `url`, then take the steps. */
export interface Reproduction {
  url: string;
  steps: RecordedStep[];
  /** Why the steps cannot be all that happened, if they cannot. */
  gap?: string;
}

/** What was done in a tab since its last load. `events` are that tab's, in the order in which it told them. */
export function stepsIn(
  events: readonly TimelineEvent<"interaction" | "refresh" | "action">[],
  page: string,
): Reproduction {
  const load = events.findLast((event) => event.type === "refresh" && event.data.cause === "load");
  const taken = events
    .filter((event) => event.type === "interaction")
    .filter(({ seq, data }) => seq > (load?.seq ?? 0) && isStep(data));
  const kept = taken.slice(-MAX_STEPS);
  const url = kept.length < taken.length ? kept[0]?.url : (load?.url ?? kept[0]?.url);
  // The daemon records an action itself, so it may be ahead of the page's word of its load.
  const unrecorded = events
    .filter((event) => event.type === "action")
    .find(({ time, data }) => time >= (load?.time ?? 0) && UNRECORDED_ACTIONS.includes(data.action));
  const cut = kept.length < taken.length ? `only the last ${MAX_STEPS} steps are known` : undefined;
  const gap = unrecorded ? `a ${unrecorded.data.action} is not among the recorded steps` : cut;
  return { url: url ?? page, steps: kept.map(({ data, url, time }) => ({ ...data, url, time })), gap };
}

function isStep({ event_type, key }: InteractionData): boolean {
  if (event_type === "keydown") return ACTING_KEYS.includes(key ?? "");
  return (
    event_type === "click" ||
    event_type === "dblclick" ||
    event_type === "contextmenu" ||
    event_type === "input"
  );
}
