import { instancesIn } from "../debug/vue.ts";

/** A framework's root is near the top of the document. */
const MAX_ELEMENTS = 300;

/** Whether the page has components that render again, and whose renders cannot be watched. */
export function hasUnwatchedComponents(): boolean {
  return [...document.querySelectorAll("body,body *")].slice(0, MAX_ELEMENTS).some(isUnwatchedRoot);
}

function isUnwatchedRoot(element: Element): boolean {
  if (element.closest("nextjs-portal")) return false;
  const key = Object.keys(element).find((name) => name.startsWith("__reactFiber$"));
  // Only a development build has an owner, and React reports its commits only to a hook that was there first.
  if (key)
    return !(
      "_debugOwner" in Reflect.get(element, key) && Reflect.get(window, "__REACT_DEVTOOLS_GLOBAL_HOOK__")
    );
  // Only a development build of Vue 3 names a component's file.
  if ("__vue_app__" in element) return !instancesIn([element]).some(({ type }) => type.__file);
  // Vue 2, Preact and Angular.
  return "__vue__" in element || "__k" in element || element.hasAttribute("ng-version");
}
