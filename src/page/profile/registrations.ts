import type { Following, Registered } from "../../core/tabs/page-profile.ts";
import { patch, stackHere } from "./patching.ts";

/** Follows the listeners and timers that a page adds, without keeping any of them alive. */

const MAX_FOLLOWED = 20_000;

interface Followed extends Omit<Registered, "count">, Following {
  isAlive(): boolean;
}

export function watchRegistrations(): () => Registered[] {
  const followed = new Set<Followed>();
  const listeners = new WeakMap<object, WeakMap<object, Map<string, Followed>>>();
  const timers = new Map<unknown, Followed>();
  const follow = (
    kind: Followed["kind"],
    what: string,
    callback: unknown,
    isAlive: () => boolean,
  ): Followed => {
    const one = { kind, what, stack: stackHere(), isAlive, agntFollows: new WeakRef(Object(callback)) };
    if (followed.size < MAX_FOLLOWED) followed.add(one);
    return one;
  };
  const keyOf = (type: unknown, options: unknown): string =>
    `${type} ${!!(typeof options === "object" ? (options as AddEventListenerOptions)?.capture : options)}`;

  patch(EventTarget.prototype, "addEventListener", (self, [type, listener, options]) => {
    const [target, { once, signal } = {} as AddEventListenerOptions] = [
      self ?? window,
      Object(options) as AddEventListenerOptions,
    ];
    // Whether one with `once` has fired cannot be seen here. The heap shows it.
    if (!listener || once) return;
    const ofTarget = listeners.get(target) ?? new WeakMap();
    const ofListener = ofTarget.get(listener) ?? new Map();
    listeners.set(target, ofTarget.set(listener, ofListener));
    if (ofListener.get(keyOf(type, options))?.isAlive()) return;
    ofListener.set(
      keyOf(type, options),
      follow("listener", `"${type}" on ${nameOf(target)}`, listener, whileListening(target, signal)),
    );
  });
  patch(EventTarget.prototype, "removeEventListener", (self, [type, listener, options]) => {
    const ofListener = listeners.get(self ?? window)?.get(listener as object);
    followed.delete(ofListener?.get(keyOf(type, options)) as Followed);
    ofListener?.delete(keyOf(type, options));
  });
  for (const name of ["setInterval", "setTimeout"]) {
    patch(window, name, (_, [callback, delay], id) => {
      // A timeout that is over soon is no leak, unless it sets the next.
      const until = name === "setInterval" ? Infinity : performance.now() + Number(delay ?? 0);
      timers.set(id, follow("timer", name, callback, whileBefore(until)));
    });
  }
  const nextFrame = requestAnimationFrame.bind(window);
  patch(window, "requestAnimationFrame", (_, [callback]) => {
    const one = follow("timer", "requestAnimationFrame loop", callback, () => true);
    nextFrame(() => followed.delete(one));
  });
  for (const name of ["clearInterval", "clearTimeout"])
    patch(window, name, (_, [id]) => followed.delete(timers.get(id) as Followed) && timers.delete(id));

  return () => {
    for (const one of followed) if (!one.isAlive()) followed.delete(one);
    for (const [id, one] of timers) if (!followed.has(one)) timers.delete(id);
    const alike = Map.groupBy(followed, ({ what, stack }) => what + stack);
    return [...alike.values()].flatMap(([first, ...rest]) =>
      first ? { kind: first.kind, what: first.what, stack: first.stack, count: rest.length + 1 } : [],
    );
  };
}

/** A closure of its own, so that it holds neither the listener nor its target. */
function whileListening(target: object, signal: AbortSignal | undefined): () => boolean {
  const [held, ending] = [new WeakRef(target), signal && new WeakRef(signal)];
  return () => {
    if (ending?.deref()?.aborted) return false;
    const kept = held.deref();
    // agnt's own refs keep a removed element alive. One that the app keeps is told as detached.
    return kept instanceof Node ? kept.isConnected : kept !== undefined;
  };
}

function whileBefore(time: number): () => boolean {
  return () => performance.now() < time;
}

function nameOf(target: object): string {
  if (target instanceof Element) return target.localName + (target.id ? `#${target.id}` : "");
  return target === window ? "window" : target === document ? "document" : target.constructor.name;
}
