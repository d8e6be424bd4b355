import { type Instance, instancesIn, isOwn, nameOf, type VNode } from "../debug/vue.ts";
import { quietly } from "../instruments/natives.ts";
import { wrap } from "./patching.ts";
import { addRender, renewedProps, type Wasted } from "./wasted-renders.ts";

type Updating = Instance & {
  vnode: VNode;
  /** Set where the parent's render is what updates it. */
  next: VNode | null;
  effect?: { fn(): unknown };
};

const watched = new WeakSet<Instance>();

/** Notes each update that a parent forces on one of the app's components, and that leaves the page as it was. */
export function watchVueRenders(found: Wasted): void {
  for (const instance of instancesIn(document.querySelectorAll("[data-v-app],body>[id]"))) {
    const { effect } = instance as Updating;
    if (!effect || watched.has(instance) || !isOwn(instance)) continue;
    watched.add(instance);
    wrap(effect, "fn", (update) => observe(instance as Updating, update, found));
  }
}

function observe(instance: Updating, update: () => unknown, found: Wasted): unknown {
  const { vnode, next, type } = instance;
  if (!next) return update();
  const changes = new MutationObserver(() => {});
  changes.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  const startedAt = performance.now();
  try {
    return update();
  } finally {
    const ms = performance.now() - startedAt;
    const note = (): void => {
      const props = renewedProps(next.props ?? {}, vnode.props ?? {});
      const [component, owner] = [nameOf(instance), next.ctx ?? instance.parent];
      const clues = [{ file: owner?.type.__file, markup: { tag: component, words: [] } }];
      // Vue renders nothing anew for a listener.
      if (props)
        addRender(found, type, ms, () => ({
          component,
          clues,
          props: props.filter((name) => !/^on[A-Z]/.test(name)),
        }));
    };
    // A prop that is read during the update would become a dependency of it.
    if (changes.takeRecords().length === 0) queueMicrotask(() => quietly(note));
    changes.disconnect();
  }
}
