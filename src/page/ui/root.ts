import { UI_TAG } from "../host.ts";
import { isolateEvents } from "./isolation.ts";
import theme from "./theme.css" with { type: "text" };
import { keepOnTop } from "./top-layer.ts";

let root: { shadow: ShadowRoot; layer: HTMLElement } | undefined;

function createRoot(): NonNullable<typeof root> {
  const host = document.createElement(UI_TAG);
  const shadow = host.attachShadow({ mode: "open" });
  const layer = Object.assign(document.createElement("div"), {
    className: "layer",
    popover: "manual",
    lang: "en",
  });
  shadow.adoptedStyleSheets = [sheetOf(theme)];
  shadow.append(layer);
  isolateEvents(shadow);
  keepOnTop(host, layer);
  return { shadow, layer };
}

/** A constructed sheet passes a Content-Security-Policy that a `<style>` would not. */
function sheetOf(css: string): CSSStyleSheet {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  return sheet;
}

/** A place to render into, with the styles that it needs. */
export function addSlot(css: string): HTMLElement {
  root ??= createRoot();
  root.shadow.adoptedStyleSheets = [...root.shadow.adoptedStyleSheets, sheetOf(css)];
  return root.layer.appendChild(document.createElement("div"));
}
