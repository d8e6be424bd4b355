import { hearFirst } from "./first-listeners.ts";

let userIsActing = false;

/** True while the UI is handling a key or a pointer that a person pressed. A script's events never count. */
export function byUser(): boolean {
  return userIsActing;
}

/**
 * Keeps the UI's events from the app, whose shortcuts, focus traps and "click outside" handlers would react.
 * Each is stopped at the window, and a copy that cannot leave the shadow root is dispatched in its place.
 */
export function isolateEvents(root: ShadowRoot): void {
  hearFirst((event) => {
    const [target] = event.composedPath();
    const ours = target instanceof Node && target.getRootNode() === root;
    if (ours || (event instanceof FocusEvent && event.relatedTarget === root.host))
      event.stopImmediatePropagation();
    if (!ours || event.type.startsWith("touch")) return;
    const before = userIsActing;
    userIsActing = event.isTrusted && /^(?:keydown|click|pointerup)$/.test(event.type);
    try {
      if (!target.dispatchEvent(confinedCopy(event))) event.preventDefault();
    } finally {
      userIsActing = before;
    }
  });
  // Scroll locks cancel these wherever they see them.
  for (const type of ["wheel", "touchmove"])
    root.addEventListener(type, (event) => event.stopPropagation(), { passive: true });
  root.addEventListener("touchmove", preventFling, { passive: false });
}

/** A quick stroke starts a fling even where nothing scrolls, and Chromium spends the next tap on stopping it. */
function preventFling(event: Event): void {
  if (event.cancelable && getComputedStyle(event.target as Element).touchAction === "none")
    event.preventDefault();
}

function confinedCopy(event: Event): Event {
  const init = new Proxy(event, {
    get: (original, name) => name !== "composed" && Reflect.get(original, name),
  });
  const copy = new (event.constructor as typeof Event)(event.type, init);
  if (!copy.composed) return copy;
  // Firefox composes every keyboard event, whatever it is told.
  const plain = new Event(event.type, init);
  for (const name in event) if (!(name in plain)) Reflect.set(plain, name, Reflect.get(event, name));
  return plain;
}
