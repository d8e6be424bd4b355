import type { RecordedStep } from "../../errors/steps.ts";
import type { InteractionData } from "../../protocol/events.ts";
import { quote } from "../refs.ts";
import { isDestructive } from "../risk.ts";

/** One thing that the user did, as an action. */
export interface Step {
  /** In words: `click button "Add"`. */
  label: string;
  interaction: RecordedStep;
  action: "click" | "double" | "right" | "type" | "select" | "press";
  /** Why it must not, or cannot, be repeated. */
  obstacle?: string;
}

const CLICKS = { click: "click", dblclick: "double", contextmenu: "right" } as const;

/** One gesture fires several events, of which only the first is to be repeated. */
export function planSteps(interactions: readonly RecordedStep[]): Step[] {
  const steps: Step[] = [];
  for (const [at, interaction] of interactions.entries()) {
    const { event_type, target, control } = interaction;
    const last = steps.at(-1);
    if (last && isEcho(interactions[at - 1], interaction)) {
      // Enter in a field clicks the form's button, which may be the one that pays.
      last.obstacle ??= obstacleTo(interaction);
      continue;
    }
    if (event_type === "input" && /checkbox|radio|switch/.test(control?.role ?? "")) continue;
    if (event_type === "click" && /^(?:select|option)$/.test(target.tag)) continue;
    for (let halves = event_type === "dblclick" ? 2 : 0; halves > 0; halves--) {
      if (steps.at(-1)?.action === "click" && steps.at(-1)?.interaction.target.selector === target.selector)
        steps.pop();
    }
    steps.push(toStep(interaction));
  }
  return steps;
}

/** The click that the browser makes of Enter, or of a click on a label. */
function isEcho(
  before: InteractionData | undefined,
  { event_type, position, control, target }: InteractionData,
): boolean {
  if (!before || event_type !== "click") return false;
  if (before.key === "Enter") return position?.x === 0 && position.y === 0;
  const isSameControl = control?.selector !== undefined && before.control?.selector === control.selector;
  return (
    before.event_type === "click" && isSameControl && target.tag === "input" && before.target.tag !== "input"
  );
}

function toStep(interaction: RecordedStep): Step {
  const { event_type, target, control, key } = interaction;
  const typed = target.tag === "select" ? "select" : "type";
  const action = event_type === "input" ? typed : (CLICKS[event_type as keyof typeof CLICKS] ?? "press");
  const verb = {
    click: "click",
    double: "double-click",
    right: "right-click",
    type: "type into",
    select: "select in",
    press: `press ${key} in`,
  }[action];
  const what = control
    ? `${control.role} ${quote(control.name, 60)}`
    : `${target.tag || "the page"} ${quote(target.text ?? "", 60)}`;
  return { label: `${verb} ${what}`, interaction, action, obstacle: obstacleTo(interaction) };
}

function obstacleTo({ event_type, target, control, masked, key }: InteractionData): string | undefined {
  if (masked) return "its value is masked";
  if (control?.type === "file") return "the files are not recorded";
  if (event_type === "input" || (event_type === "keydown" && key !== "Enter")) return undefined;
  if (isDestructive(control?.name ?? target.text)) return "it looks destructive";
  const isBlind = event_type !== "keydown" && !control && (target.tag === "" || target.tag === "canvas");
  return isBlind ? "it went to a point, not to an element" : undefined;
}
