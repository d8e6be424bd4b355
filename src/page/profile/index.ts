import type { ElementTraits, PageProfiler, Registered, WastedRenders } from "../../core/tabs/page-profile.ts";
import type { Fiber } from "../debug/react.ts";
import { quietly } from "../instruments/natives.ts";
import { cluesOf } from "../ui/pick/component.ts";
import { noteReactCommit } from "./react-renders.ts";
import { watchRegistrations } from "./registrations.ts";
import { watchVueRenders } from "./vue-renders.ts";
import type { Wasted } from "./wasted-renders.ts";

/** The entry for a page that is being profiled. All that it changes is undone by `stop`. */

const KEY = Symbol.for("agnt.profiler");
const undos: (() => void)[] = [];
const wasted: Wasted = new Map();
let registrations = (): Registered[] => [];

function wrap(
  owner: object,
  name: string,
  around: (call: () => unknown, self: unknown, args: unknown[]) => unknown,
): void {
  const original = Reflect.get(owner, name);
  let isOn = true;
  const wrapped = new Proxy(original, {
    apply(_, self, args): unknown {
      const call = (): unknown => Reflect.apply(original, self, args);
      return isOn ? around(call, self, args) : call();
    },
  });
  Reflect.set(owner, name, wrapped);
  undos.push(() => {
    isOn = false;
    if (Reflect.get(owner, name) === wrapped) Reflect.set(owner, name, original);
  });
}

function patch(
  owner: object,
  name: string,
  after: (self: unknown, args: unknown[], result: unknown) => void,
): void {
  wrap(owner, name, (call, self, args) => {
    const result = call();
    quietly(() => after(self, args, result));
    return result;
  });
}

const profiler: PageProfiler = {
  watchRenders(): void {
    watchVueRenders(wrap, wasted);
    const hook = Reflect.get(window, "__REACT_DEVTOOLS_GLOBAL_HOOK__");
    if (hook?.onCommitFiberRoot)
      patch(hook, "onCommitFiberRoot", (_, [, root]) =>
        noteReactCommit((root as { current: Fiber }).current, wasted),
      );
  },
  takeRenders(): WastedRenders[] {
    // The step may have mounted more components.
    watchVueRenders(wrap, wasted);
    const all = [...wasted.values()];
    wasted.clear();
    return all;
  },
  watchRegistrations(): void {
    registrations = watchRegistrations(patch);
  },
  registrations: () => registrations(),
  traitsOf(node): ElementTraits {
    const element = node instanceof Element ? node : ((node as Node).parentElement as Element);
    const [id, first] = [element.getAttribute("id"), element.classList[0]];
    const values = ["src", "id", "alt", "class"].flatMap((name) => element.getAttribute(name) || []);
    return {
      name: element.localName + (id ? `#${id}` : first ? `.${first}` : ""),
      values,
      clues: cluesOf(element),
    };
  },
  stop(): void {
    for (const undo of undos.splice(0)) undo();
    Reflect.deleteProperty(window, KEY);
  },
};

if (!(KEY in window)) Object.defineProperty(window, KEY, { value: profiler, configurable: true });
