import type { Activity, HandlerSearch, StepEnd } from "../../core/tabs/page-engine.ts";
import { ANSWER, type Instruments, instrumentsOf, QUESTION, type Questions } from "./bridge.ts";
import { findHandlers } from "./handlers.ts";
import { iconDrawnAs } from "./icons.ts";
import { intercept } from "./intercept.ts";
import { isCalledByAgnt, quietly } from "./natives.ts";
import type { Pending } from "./pending.ts";

/** The instruments' side of the bridge. Only an agent needs it, so in the user's tab it loads with the engine. */

type View = Window & typeof globalThis;

/** The daemon tells how long ago its step began, and that word takes a moment to arrive. */
const CLOCK_SLACK_MS = 50;
const MAX_LATE_TIMERS = 20;

export function answerQuestions(view: View): void {
  const instruments = instrumentsOf(view);
  if (!instruments || instruments.extensions?.answers) return;
  instruments.extensions = { ...instruments.extensions, answers: true };
  const answers = answersOf(view, instruments) as unknown as Record<string, (...args: unknown[]) => unknown>;
  const answer = (event: Event): void => {
    const [name, args] = JSON.parse((event as CustomEvent<string>).detail);
    const value = quietly(() => answers[name]?.apply(event.composedPath()[0], args));
    view.dispatchEvent(new CustomEvent(ANSWER, { detail: JSON.stringify({ value }) }));
  };
  view.addEventListener(QUESTION, answer, true);
}

function answersOf(view: View, instruments: Instruments): Questions {
  const { activeStep, setActiveStep, interactions } = instruments;
  const now = (): number => view.performance.timeOrigin + view.performance.now();
  const isBackground = (): boolean => !activeStep() || instruments.cause().step !== activeStep();
  const calls = new Set<string>();
  watchQuietCalls(view, (name) => isBackground() || calls.add(name));
  let stepBeganAt = Infinity;
  // A document that the step loaded was never told of it, so its chains are known by when they began.
  const workOf = (step: string): Pending[] =>
    [...instruments.pending.values()].filter(
      ({ cause, caller }) =>
        (cause.step ? cause.step === step : (cause.at ?? 0) >= stepBeganAt) && !isCalledByAgnt(caller?.stack),
    );
  return {
    icon(): string | undefined {
      return iconDrawnAs(this);
    },
    begin(step): void {
      calls.clear();
      setActiveStep(step);
    },
    activity(step, elapsedMs): Activity {
      if (activeStep() !== step) setActiveStep(step);
      stepBeganAt = now() - elapsedMs - CLOCK_SLACK_MS;
      const own = workOf(step);
      return {
        requests: own.flatMap(({ request }) => request ?? []),
        // A timer has no `due`: it stays listed until it has fired, however late that is.
        waiting: own.some(({ due = Infinity, lateMs, request }) => !request && !lateMs && due > now()),
      };
    },
    end(step): StepEnd {
      interactions.commit();
      setActiveStep(undefined);
      const late = workOf(step).flatMap(({ lateMs, caller }) =>
        lateMs ? { ms: lateMs, stack: caller?.stack } : [],
      );
      return { timers: late.slice(0, MAX_LATE_TIMERS) };
    },
    isBackground,
    calls: () => [...calls],
    wasPassword(): boolean {
      return interactions.wasPassword(this);
    },
    handlers(types): HandlerSearch | undefined {
      return instruments.listeners && findHandlers(this as Element, types, instruments);
    },
  };
}

/** The browser's functions that do their work without a request or a change to the document. */
function watchQuietCalls(view: View, called: (name: string) => unknown): void {
  const quiet: [prefix: string, owner: object | undefined, names: string[]][] = [
    ["", view, ["open", "print", "alert", "confirm", "prompt"]],
    ["storage.", view.Storage.prototype, ["setItem", "removeItem", "clear"]],
    ["clipboard.", view.Clipboard?.prototype, ["write", "writeText"]],
    ["media.", view.HTMLMediaElement.prototype, ["play", "pause"]],
    ["element.", view.HTMLElement.prototype, ["click"]],
    ["element.", view.Element.prototype, ["requestFullscreen"]],
    ["worker.", view.Worker.prototype, ["postMessage"]],
    ["channel.", view.BroadcastChannel?.prototype, ["postMessage"]],
    ["indexedDB.", view.IDBObjectStore?.prototype, ["add", "put", "delete"]],
  ];
  for (const [prefix, owner = {}, names] of quiet) {
    for (const name of names.filter((name) => name in owner)) {
      intercept(owner as Record<string, unknown>, name, (original, self, args) => {
        called(prefix + name);
        return original.apply(self, args);
      });
    }
  }
  for (const name of ["Worker", "SharedWorker"].filter((name) => name in view)) {
    const construct: ProxyHandler<typeof Worker>["construct"] = (target, args, newTarget) => {
      called(name);
      return Reflect.construct(target, args, newTarget);
    };
    Reflect.set(view, name, new Proxy(Reflect.get(view, name), { construct }));
  }
}
