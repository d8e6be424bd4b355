import type { InteractionData } from "../../protocol/events.ts";
import { enterCause } from "./cause.ts";
import { controlAround, isOwnUi, summarize } from "./describe.ts";
import { History } from "./history.ts";
import { later, now, quietly } from "./natives.ts";
import type { TabLink } from "./tab-link.ts";

const TYPES = [
  "click",
  "dblclick",
  "contextmenu",
  "keydown",
  "input",
  "submit",
  "focusin",
  "scroll",
] as const;
/** A burst of typing or scrolling is one entry, made once it has paused for this long. */
const SETTLE_MS = 300;
/** One gesture fires several events: Enter, the click that it makes, and the submit. The first names it. */
const GESTURE_MS = 50;
const TRAIL_STEP_MS = 50;

export function watchInteractions(link: TabLink): object {
  const history = new History<InteractionData>();
  const trail = new History<{ x: number; y: number }>();
  const clicked = new WeakMap<object, WeakRef<Element>>();
  // A password stays one after "show password" has made its field plain text.
  const passwords = new WeakSet<Element>();
  let unsettled: { type: string; target: Element; commit(): void } | undefined;
  let gestureAt = -Infinity;

  const settle = (): void => {
    const pending = unsettled;
    unsettled = undefined;
    pending?.commit();
  };
  const observe = (event: Event): void => {
    const path = event.composedPath();
    const target = path[0] instanceof Element ? path[0] : document.documentElement;
    if (path.some(isOwnUi)) return;
    const { type } = event;
    const field = target as HTMLInputElement;
    if (field.type === "password" || /password|one-time-code|cc-/.test(field.autocomplete ?? ""))
      passwords.add(target);
    const secret = passwords.has(target);
    const { key, clientX, clientY } = event as KeyboardEvent & MouseEvent;
    if (type === "keydown" && secret && key !== "Enter") return;

    const control = type === "scroll" ? undefined : controlAround(target);
    const data: InteractionData = {
      event_type: type === "focusin" ? "focus" : (type as InteractionData["event_type"]),
      target: summarize(target, type === "scroll" ? 0 : 5),
      control,
      key,
      position: clientX === undefined ? undefined : { x: clientX, y: clientY },
    };
    if (type === "input")
      Object.assign(data, secret ? { masked: true } : { value: enteredValue(field).slice(0, 2000) });
    if (type !== "scroll" && type !== "focusin" && (type !== "submit" || now() - gestureAt > GESTURE_MS)) {
      const verb =
        type === "keydown"
          ? key?.length > 1
            ? `press ${key} in`
            : "type in"
          : type === "input"
            ? "change"
            : type;
      const what = control
        ? `${control.role} "${control.name}"`
        : `${target.localName} "${data.target.text}"`;
      gestureAt = now();
      enterCause({ trigger: "interaction", triggered_at: gestureAt, interaction: `${verb} ${what}` });
    }

    const url = location.href;
    const commit = (): void => {
      if (type === "scroll") data.position = { x: target.scrollLeft, y: target.scrollTop };
      history.add(data);
      clicked.set(data.target, new WeakRef(target));
      link.record("interaction", data, url);
    };
    const continues = unsettled?.target === target && (unsettled.type === type || key?.length === 1);
    if (!continues) settle();
    if (type === "input" || type === "scroll") {
      const pending = { type, target, commit };
      unsettled = pending;
      later(() => unsettled === pending && settle(), SETTLE_MS);
    } else commit();
  };

  for (const type of TYPES)
    addEventListener(type, (event) => quietly(() => observe(event)), { capture: true, passive: true });
  link.subscribe("errors", settle);
  addEventListener(
    "pointermove",
    ({ clientX: x, clientY: y }) =>
      Date.now() - (trail.last(1)[0]?.timestamp ?? 0) > TRAIL_STEP_MS && trail.add({ x, y }),
    { capture: true, passive: true },
  );

  const clicks = (): typeof history.entries =>
    history.entries.filter(({ event_type }) => event_type === "click");
  return {
    getHistory(count = 50): unknown {
      settle();
      return history.last(count);
    },
    getLastClick: () => clicks().at(-1) ?? null,
    getLastClickContext(ms = 2000): unknown {
      const click = clicks().at(-1) ?? null;
      const before = ({ timestamp }: { timestamp: number }): boolean =>
        click !== null && timestamp <= click.timestamp && timestamp >= click.timestamp - ms;
      return { click, mouseTrail: trail.entries.filter(before) };
    },
    getClicksOn: (selector: string) =>
      clicks().filter(({ target }) => clicked.get(target)?.deref()?.closest(selector)),
    clear(): void {
      history.clear();
      trail.clear();
    },
  };
}

function enteredValue(field: HTMLInputElement): string {
  if (field.type === "checkbox" || field.type === "radio") return String(field.checked);
  return String(field.value ?? field.textContent);
}
