/**
 * An app that writes its own address into a link or a form would lead the browser off the proxy. The page's
 * bytes stay as they are, so hydration and hashes hold; the address is mapped only when it is used.
 * Returns the mapping, which gives nothing for any other URL.
 */
export function stayOnProxy(target: string | undefined): (url: string) => string | undefined {
  const throughProxy = (url: string): string | undefined =>
    target &&
    target !== location.origin &&
    url.startsWith(target) &&
    /^(?:[/?#]|$)/.test(url.slice(target.length))
      ? location.origin + url.slice(target.length)
      : undefined;
  const remap = (element: unknown, attribute: string): void => {
    const mapped = element instanceof Element && throughProxy(element.getAttribute(attribute) ?? "");
    if (mapped) element.setAttribute(attribute, mapped);
  };

  for (const type of ["click", "auxclick", "contextmenu"]) {
    addEventListener(
      type,
      (event) =>
        remap(
          event.composedPath().find((node) => node instanceof HTMLAnchorElement),
          "href",
        ),
      true,
    );
  }
  addEventListener(
    "submit",
    (event) => {
      remap(event.target, "action");
      remap(event.submitter, "formaction");
    },
    true,
  );
  // Assignments to `location`, in browsers that announce them.
  window.navigation?.addEventListener("navigate", (event) => {
    const mapped = event.cancelable && !event.formData && throughProxy(event.destination.url);
    if (!mapped) return;
    event.preventDefault();
    location[event.navigationType === "replace" ? "replace" : "assign"](mapped);
  });
  return throughProxy;
}
