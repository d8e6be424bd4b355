import type { Clues } from "../../core/tabs/page-engine.ts";
import { isSecretLabel } from "../../core/timeline/secret-names.ts";
import { ask } from "../instruments/bridge.ts";
import { isTag, labelsOf, matches, parentOf, squash } from "./dom.ts";
import { codeSurfaceOf, editorText, isEditingHost } from "./editors.ts";
import { memo } from "./memo.ts";
import { shownText, TOGGLE_ROLES } from "./roles.ts";

const MAX_VALUE = 300;
const MAX_OPTIONS = 200;
const VALUELESS_INPUTS = /^(?:button|submit|reset|image|checkbox|radio)$/;
const TYPED_INPUTS = /^(?:password|text|number|tel|hidden)$/;
const INPUTS_WITH_A_FORMAT = /^(?:password|file|date|time|datetime-local|month|week|color)$/;

/** A field whose value is never shown. A password stays one when a "show" button turns it into plain text. */
export function isSecretField(element: Element): boolean {
  if (!isTag(element, "input") || !TYPED_INPUTS.test(element.type)) return false;
  if (element.type === "password" || /password|one-time-code|cc-(?:csc|number)/.test(element.autocomplete))
    return true;
  const names = [
    element.name,
    element.id,
    element.ariaLabel,
    element.placeholder,
    labelsOf(element)[0]?.textContent,
  ];
  return names.some((name) => name && isSecretLabel(name)) || ask(element, "wasPassword") === true;
}

export function fieldValue(element: Element): string | undefined {
  return rawValue(element)?.slice(0, MAX_VALUE) || undefined;
}

function rawValue(element: Element): string | null | undefined {
  if (isTag(element, "input")) {
    if (isSecretField(element) || VALUELESS_INPUTS.test(element.type)) return undefined;
    return element.files ? [...element.files].map((file) => file.name).join(", ") : element.value;
  }
  if (codeSurfaceOf(element)) return editorText(element).trim();
  if (isTag(element, "textarea")) return element.value;
  if (isTag(element, "select")) return [...element.selectedOptions].map((option) => option.label).join(", ");
  if (isTag(element, "progress")) return element.getAttribute("value");
  if (isEditingHost(element) || element.getAttribute("role") === "combobox") {
    // A zero-width space keeps an empty one from collapsing.
    return squash(shownText(element, MAX_VALUE).replace(/[\u200b\ufeff]/g, ""));
  }
  return element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow");
}

export const isDisabled: (element: Element) => boolean = memo((element) => {
  if (matches(element, "[aria-disabled=true],:disabled:not(fieldset)")) return true;
  const parent = parentOf(element);
  return parent !== undefined && isDisabled(parent);
});

export function statesOf(element: Element, role: string): string[] {
  const aria = (name: string): string | null => element.getAttribute(`aria-${name}`);
  const field = element as HTMLInputElement;
  const native = isTag(element, "input");
  const details = isTag(element, "summary") ? element.closest("details") : null;
  const expanded = details ? String(details.open) : aria("expanded");
  const checked = native ? (field.indeterminate ? "mixed" : String(field.checked)) : aria("checked");
  const states = [
    role === "heading" && `level=${aria("level") ?? /\d/.exec(element.localName)?.[0] ?? 2}`,
    native && INPUTS_WITH_A_FORMAT.test(field.type) && `type=${field.type}`,
    isSecretField(element) && field.value !== "" && "filled",
    TOGGLE_ROLES.has(role) && (checked === "mixed" ? "mixed" : checked === "true" && "checked"),
    aria("pressed") === "true" && "pressed",
    aria("selected") === "true" && "selected",
    expanded === "true" ? "expanded" : expanded === "false" && "collapsed",
    (field.required === true || aria("required") === "true") && "required",
    (field.readOnly === true || aria("readonly") === "true") && "readonly",
    aria("invalid") === "true" && "invalid",
    isDisabled(element) && "disabled",
  ];
  return states.filter((state) => state !== false);
}

export function cluesOf(element: Element): Clues {
  const attributes = ["placeholder", "title", "name", "id", "autocomplete", "data-testid"];
  const group = element.closest("fieldset")?.querySelector("legend")?.textContent;
  const { type, form } = element as HTMLInputElement;
  const submits = Boolean(form) && (type === "submit" || type === "image");
  const leadsTo = isTag(element, "a") ? element.href : submits ? form?.getAttribute("action") : undefined;
  const url = leadsTo && URL.canParse(leadsTo, element.baseURI) && new URL(leadsTo, element.baseURI);
  return {
    hints: squash([...attributes.map((name) => element.getAttribute(name)), group].join(" ")).slice(
      0,
      MAX_VALUE,
    ),
    kind: isTag(element, "input") ? element.type : element.localName,
    submits,
    crossOrigin: Boolean(
      url && /^https?:$/.test(url.protocol) && url.origin !== element.ownerDocument.location.origin,
    ),
    options: isTag(element, "select")
      ? [...element.options].slice(0, MAX_OPTIONS).map((option) => option.label.slice(0, MAX_VALUE))
      : undefined,
  };
}
