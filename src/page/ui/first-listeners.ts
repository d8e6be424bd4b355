/** The core calls `listenFirst`: only listeners that were added before any of the app's can keep an event from all of them. */

const HANDLER = Symbol.for("agnt.ui.events");
const EVENTS =
  "keydown keyup keypress beforeinput input change copy cut paste compositionstart compositionupdate compositionend " +
  "focus blur focusin focusout click dblclick auxclick contextmenu mousedown mouseup mousemove touchstart touchend " +
  "pointerdown pointerup pointermove pointercancel dragover drop";

const handlers = window as unknown as Record<symbol, EventListener | undefined>;

export function listenFirst(): void {
  if (HANDLER in handlers) return;
  handlers[HANDLER] = undefined;
  for (const type of EVENTS.split(" ")) {
    addEventListener(type, (event) => handlers[HANDLER]?.(event), {
      capture: true,
      passive: type === "touchstart",
    });
  }
}

export function hearFirst(handler: EventListener): void {
  listenFirst();
  handlers[HANDLER] = handler;
}
