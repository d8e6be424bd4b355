import { activeElement, contains, isTag, squash } from "./dom.ts";
import { unfit } from "./objection.ts";

const MAX_OPTIONS_NAMED = 25;
/** Inputs whose parts are typed in the order of the browser's locale, so their value is set instead. */
const FORMATS: Record<string, string> = {
  date: "2030-01-31",
  time: "14:30",
  "datetime-local": "2030-01-31T14:30",
  month: "2030-01",
  week: "2030-W05",
  color: "#336699",
  range: "a number on its scale",
};
const NOT_TYPED = /^(?:button|submit|reset|image|checkbox|radio|file)$/;

export function focus(element: Element): void {
  (element as HTMLElement).focus?.({ preventScroll: true });
  if (!contains(element, activeElement(element.ownerDocument))) throw unfit("does not take the focus");
}

/** Focuses a field and selects its content. Returns false where it set the value itself. */
export function beginTyping(element: Element, text: string): boolean {
  const isPlain = isTag(element, "textarea") || (isTag(element, "input") && !NOT_TYPED.test(element.type));
  if (!isPlain && !(element as HTMLElement).isContentEditable) {
    throw unfit("is not a text field; use click, select, check or upload");
  }
  const field = element as HTMLInputElement;
  if (field.readOnly) throw unfit("is read-only");
  if (field.type === "number" && Number.isNaN(Number(text))) throw unfit("takes only a number");
  focus(element);
  const format = isPlain && FORMATS[field.type];
  if (format) {
    const trial = field.cloneNode() as HTMLInputElement;
    trial.value = text;
    if (trial.value.toLowerCase() !== text.toLowerCase()) throw unfit(`takes a value like ${format}`);
    setValue(field, text);
  } else if (isPlain) field.select();
  else element.ownerDocument.getSelection()?.selectAllChildren(element);
  return !format;
}

/** React wraps `value` on the element itself, and ignores an event for a value that it saw being set. */
export function setValue(field: HTMLInputElement, value: string): void {
  Reflect.set(Object.getPrototypeOf(field), "value", value, field);
  announce(field);
}

export function choose(select: HTMLSelectElement, wanted: string): void {
  const options = [...select.options];
  const find = (text: string): HTMLOptionElement | undefined =>
    options.find(({ label }) => label === text) ??
    options.find(({ value }) => value === text) ??
    options.find(({ label }) => squash(label).toLowerCase() === squash(text).toLowerCase());
  const chosen = (select.multiple && !find(wanted) ? wanted.split(",") : [wanted]).map((text) => {
    const option = find(text) ?? find(text.trim());
    if (option?.matches(":disabled")) throw unfit(`has the option ${JSON.stringify(text)} disabled`);
    if (option) return option;
    const labels = options.slice(0, MAX_OPTIONS_NAMED).map(({ label }) => JSON.stringify(label.slice(0, 60)));
    const rest = options.length > labels.length ? ` and ${options.length - labels.length} more` : "";
    throw unfit(`has no option ${JSON.stringify(text)}; it has ${labels.join(", ")}${rest}`);
  });
  select.focus({ preventScroll: true });
  if (select.multiple) for (const option of options) option.selected = chosen.includes(option);
  else select.selectedIndex = chosen[0]?.index ?? -1;
  announce(select);
}

function announce(field: Element): void {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}
