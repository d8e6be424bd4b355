/** axe-core puts itself on `window` as it loads. This is imported before it, to put the app's own back. */
const own = Object.getOwnPropertyDescriptor(window, "axe");

export function restoreAppAxe(): void {
  if (own) Object.defineProperty(window, "axe", own);
  else Reflect.deleteProperty(window, "axe");
}
