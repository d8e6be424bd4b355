import type {
  ElementTraits,
  PageProfiler,
  Registered,
  Waits,
  WastedRenders,
} from "../../core/tabs/page-profile.ts";
import type { Fiber } from "../debug/react.ts";
import { cluesOf } from "../ui/pick/component.ts";
import { watchElements } from "./added-elements.ts";
import { endProfile, patch } from "./patching.ts";
import { noteReactCommit } from "./react-renders.ts";
import { watchRegistrations } from "./registrations.ts";
import { hasUnwatchedComponents } from "./unwatched.ts";
import { watchVueRenders } from "./vue-renders.ts";
import { watchWaits } from "./waits.ts";
import type { Wasted } from "./wasted-renders.ts";

/** The entry for a page that is being profiled. All that it changes is undone by `stop`. */

const KEY = Symbol.for("agnt.profiler");
const wasted: Wasted = new Map();
let registrations: (() => Registered[])[] | undefined;
let waits: (() => Waits) | undefined;

const profiler: PageProfiler = {
  watchRenders(): void {
    watchVueRenders(wasted);
    const hook = Reflect.get(window, "__REACT_DEVTOOLS_GLOBAL_HOOK__");
    if (hook?.onCommitFiberRoot)
      patch(hook, "onCommitFiberRoot", (_, [, root]) =>
        noteReactCommit((root as { current: Fiber }).current, wasted),
      );
  },
  takeRenders(): WastedRenders[] {
    // The step may have mounted more components.
    watchVueRenders(wasted);
    const all = [...wasted.values()];
    wasted.clear();
    return all;
  },
  hasUnwatchedComponents,
  watchRegistrations(): void {
    registrations = [watchRegistrations(), watchElements()];
  },
  registrations: () => registrations?.flatMap((read) => read()),
  watchWaits(caller): void {
    waits ??= watchWaits(caller);
  },
  waits: () => waits?.(),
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
    endProfile();
    Reflect.deleteProperty(window, KEY);
  },
};

if (!(KEY in window)) Object.defineProperty(window, KEY, { value: profiler, configurable: true });
