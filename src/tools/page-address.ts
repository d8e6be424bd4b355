import { Failure } from "../protocol/failure.ts";
import type { DevProxy } from "../proxy/proxy.ts";
import type { ToolContext } from "./tool.ts";

export interface PageAddress {
  /** As the managed browser opens it. */
  url: string;
  /** The proxy that serves it, if one does. */
  proxy?: DevProxy;
}

/** The page that a call means: a full URL, a path on the proxy, or else the one that is open. */
export function pageAddress(
  given: string | undefined,
  proxyId: string | undefined,
  { services, project }: ToolContext,
): PageAddress {
  const { proxies } = services;
  if (given && /^[a-z][\w+.-]*:/i.test(given)) {
    if (!/^https?:\/\//i.test(given) || !URL.canParse(given))
      throw new Failure(`${JSON.stringify(given)} is not an http URL or a path.`);
    const serving = proxies.serving(given);
    if (!serving && !proxyId) return { url: given };
    return onProxy(proxyId ? proxies.find(project, proxyId) : (serving as DevProxy), pathOf(given));
  }
  const proxy = proxies.find(project, proxyId);
  return onProxy(proxy, given?.replace(/^\/?/, "/") ?? pathOf(proxy.tabs.focused()?.url ?? proxy.localUrl));
}

export function pathOf(url: string): string {
  const { pathname, search, hash } = new URL(url, "http://localhost");
  return pathname + search + hash;
}

function onProxy(proxy: DevProxy, path: string): PageAddress {
  const url = new URL(proxy.localUrl).origin + path;
  return { url: proxy.localUrl.includes("?") ? proxy.keyed(url) : url, proxy };
}
