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

  // `toggle` does not leave a shadow root, but a dialog there takes the focus as it opens.
  const noticeOpened = (event: Event): void => {
    for (const node of event.composedPath()) notice(node);
    settle();
  };
  for (const type of ["toggle", "focusin"]) addEventListener(type, noticeOpened, true);
  // Whatever enters the top layer last is drawn over the rest.
  addEventListener("toggle", ({ target }) => (target as Element).matches?.(":popover-open") && raise(), true);
  addEventListener("fullscreenchange", raise);
  for (const dialog of document.querySelectorAll("dialog")) notice(dialog);
  settle();
}
