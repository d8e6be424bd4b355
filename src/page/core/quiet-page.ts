import { QUIET, quietState } from "../quiet.ts";
import { intercept, quietly } from "./natives.ts";
import type { TabLink } from "./tab-link.ts";

export function isQuiet(): boolean {
  return Boolean(quietState() ?? quietly(() => frameElement?.hasAttribute(QUIET) || quietState(parent)));
}

/** Counts the page's open requests, so that an audit can wait for its data, and gives a link that leads nowhere. */
export function quietLink(): TabLink {
  const state = { requests: 0 };
  Reflect.set(window, QUIET, state);
  const ended = (): void => void state.requests--;
  intercept(window, "fetch", (original, self, args) => {
    state.requests++;
    return (original.apply(self, args) as Promise<Response>).finally(ended);
  });
  intercept(XMLHttpRequest.prototype, "send", (original, self, args) => {
    state.requests++;
    (self as XMLHttpRequest).addEventListener("loadend", ended, { once: true });
    return original.apply(self, args);
  });
  const nothing = (): void => {};
  return {
    managed: true,
    status: () => "closed",
    request: () => Promise.reject(new Error("agnt is only measuring this page.")),
    subscribe: () => nothing,
    errorCount: () => 0,
    record: nothing,
    countError: nothing,
  };
}
