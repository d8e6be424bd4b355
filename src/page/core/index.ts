import { HOST_KEY, type PageHost } from "../host.ts";
import { listenFirst } from "../ui/first-listeners.ts";
import { createApi } from "./api.ts";
import { followCauses } from "./cause.ts";
import { loadChunk } from "./chunks.ts";
import { watchErrors } from "./errors.ts";
import { watchInteractions } from "./interactions.ts";
import { watchMutations } from "./mutations.ts";
import { quietly } from "./natives.ts";
import { isQuiet, quietLink } from "./quiet-page.ts";
import { watchRequests } from "./requests.ts";
import { stayOnProxy } from "./stay-on-proxy.ts";
import { openTabLink, type TabLink } from "./tab-link.ts";

/** The script that the proxy injects. It runs before any of the app's. */

type Hosts = Record<symbol, (TabLink & PageHost) | undefined>;

function start(target: string | undefined): void {
  const isTop = window === top;
  const quiet = isQuiet();
  const shared = isTop ? undefined : quietly(() => (parent as unknown as Hosts)[HOST_KEY]);
  const link = quiet ? quietLink() : (shared ?? openTabLink(loadChunk));
  const expose = (name: PropertyKey, value: unknown): unknown =>
    Object.defineProperty(window, name, { value, configurable: true, writable: true });
  expose(HOST_KEY, { ...link, load: loadChunk });

  if (isTop) link.record("refresh", { cause: "load" }, location.href, performance.timeOrigin);
  listenFirst();
  followCauses();
  watchErrors(link);
  watchRequests(link, stayOnProxy(target));
  const api = createApi(link, { interactions: watchInteractions(link), mutations: watchMutations(link) });
  expose("__devtool", api);
  expose("__devtool_design", api.design);

  if (!isTop || quiet) return;
  const begin = (chunk: string) => (): void =>
    void loadChunk<{ mount(): unknown }>(chunk)
      .then((module) => module.mount())
      .catch(() => {});
  addEventListener("load", begin("performance"), { once: true });
  if (!link.managed) addEventListener("DOMContentLoaded", begin("indicator"), { once: true });
}

const script = document.currentScript;
// Gone before the app looks, so that hydration finds the head that the server wrote.
script?.remove();
if (!(HOST_KEY in window)) start(script?.dataset.target);
