import type { TraceData } from "../../protocol/events.ts";
import { intercept, now } from "./natives.ts";

/**
 * Follows what set the running code going. An interaction or the page's load begins a chain, which passes on
 * through the requests and timeouts that it starts. An interval, or a message from a server, begins none.
 */

export interface Cause extends Pick<TraceData, "trigger" | "triggered_at" | "interaction" | "after_request"> {
  /** When the chain set its first timeout. */
  timedSince?: number;
}

/** Frameworks render in tasks of their own, which count as the last known cause's for this long. */
const FOLLOWS_MS = 500;
/** A timer that fires this soon after another cause has come between that cause and the task that it queued. */
const INTERRUPTS_MS = 100;
/** How many microtasks after its callback still count as a timer's own. */
const TIMER_MICROTASKS = 20;
/** A chain of timeouts that goes on for longer than this is a poll. */
const CHAIN_MS = 3000;
export const BACKGROUND: Cause = { trigger: "background" };
const LOAD: Cause = { trigger: "load", triggered_at: performance.timeOrigin };

let current = { cause: LOAD, enteredAt: Infinity };

export function enterCause(cause: Cause): void {
  current = { cause, enteredAt: now() };
}

export function currentCause(): Cause {
  const source = window.event?.target;
  if (source instanceof WebSocket || source instanceof EventSource || source instanceof Worker)
    return BACKGROUND;
  // Within an event's own handlers there is no doubt, however slow they are.
  if (window.event instanceof UIEvent && current.cause.trigger === "interaction") return current.cause;
  return now() - current.enteredAt < FOLLOWS_MS ? current.cause : {};
}

export function followCauses(): void {
  addEventListener("load", () => enterCause(LOAD));
  for (const name of ["setTimeout", "setInterval"] as const) {
    intercept(window, name, (original, self, [callback, ...rest]) => {
      if (typeof callback !== "function") return original.call(self, callback, ...rest);
      const cause = name === "setTimeout" ? { timedSince: now(), ...currentCause() } : BACKGROUND;
      function timer(this: unknown, ...args: unknown[]): unknown {
        void enterTimer(now() - (cause.timedSince ?? 0) < CHAIN_MS ? cause : BACKGROUND);
        return (callback as (...args: unknown[]) => unknown).apply(this, args);
      }
      return original.call(self, timer, ...rest);
    });
  }
}

async function enterTimer(cause: Cause): Promise<void> {
  const interrupted = current;
  enterCause(cause);
  const entered = current;
  if (interrupted.cause.trigger === "background" || now() - interrupted.enteredAt > INTERRUPTS_MS) return;
  for (let tick = 0; tick < TIMER_MICROTASKS; tick++) await undefined;
  if (current === entered) current = interrupted;
}
