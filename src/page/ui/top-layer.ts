/**
 * Keeps `layer`, a popover inside `host`, above everything and usable. All that is outside a modal dialog is
 * inert, so while one is open the host lives inside it, where it takes up no room.
 */
export function keepOnTop(host: HTMLElement, layer: HTMLElement): void {
  let modals: Element[] = [];
  const raise = (): void => {
    const focused = (layer.getRootNode() as ShadowRoot).activeElement as HTMLElement | null;
    if (layer.matches(":popover-open")) layer.hidePopover();
    layer.showPopover();
    focused?.focus({ preventScroll: true });
  };
  const settle = (): void => {
    modals = modals.filter((dialog) => dialog.isConnected && dialog.matches(":modal"));
    const home = modals.at(-1) ?? document.documentElement;
    if (host.parentNode === home) return;
    home.append(host);
    raise();
    // Watching the whole document for a removal would cost a busy page on each of its changes.
    removals.disconnect();
    for (let at: Node | null = home; at; at = at instanceof ShadowRoot ? at.host : at.parentNode)
      removals.observe(at, { childList: true });
  };
  const removals = new MutationObserver(settle);
  const notice = (node: unknown): void => {
    if (!(node instanceof HTMLDialogElement) || modals.includes(node) || !node.matches(":modal")) return;
    modals.push(node);
    node.addEventListener("close", settle, { once: true });
  };

  new MutationObserver((records) => {
    for (const { target } of records) notice(target);
    settle();
  }).observe(document, { subtree: true, attributeFilter: ["open"] });
  // The observer does not see into shadow roots, but a dialog there takes the focus as it opens.
  const noticeFocused = (event: Event): void => {
    for (const node of event.composedPath()) notice(node);
    settle();
  };
  addEventListener("focusin", noticeFocused, true);
  // Whatever enters the top layer last is drawn over the rest.
  addEventListener("toggle", ({ target }) => (target as Element).matches?.(":popover-open") && raise(), true);
  addEventListener("fullscreenchange", raise);
  for (const dialog of document.querySelectorAll("dialog")) notice(dialog);
  settle();
}
