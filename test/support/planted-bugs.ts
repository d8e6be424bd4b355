import type { McpSession } from "./sandbox.ts";
import type { ShopName } from "./shops.ts";

/** A bug in a fixture: the page that has it, the button that trips it (else loading does), and the truth. */
export interface PlantedBug {
  kind: string;
  page: string;
  button?: string;
  message: string;
  at: string;
}

const bug = (
  kind: string,
  page: string,
  button: string | undefined,
  message: string,
  at: string,
): PlantedBug => ({ kind, page, button, message, at });

export const PLANTED_BUGS: Record<ShopName, PlantedBug[]> = {
  "vite-shop": [
    bug("handler exception", "/", "Total", "reading 'total'", "src/App.jsx:9"),
    bug("500 with a JSON body", "/", "Order", "stock service unavailable", "src/App.jsx:13"),
    bug("render error", "/bugs.html", "Receipt", "reading 'map'", "src/bugs.tsx:9"),
    bug("error in an effect", "/bugs.html", "Saved cart", "in JSON", "src/bugs.tsx:14"),
    bug("rejected promise", "/bugs.html", "Reserve", "only 2 kettles are left", "src/bugs.tsx:21"),
    bug("TypeError after a 500", "/bugs.html", "Confirm", "reading 'number'", "src/bugs.tsx:27"),
    bug("syntax error only in the server's log", "/bugs.html", "Help", "Expected", "src/Typo.jsx:2"),
    bug(
      "missing import",
      "/bugs.html",
      "Gallery",
      'Failed to resolve import "./Photo.jsx"',
      "src/Orphan.jsx:1",
    ),
  ],
  "next-shop": [
    bug("handler exception", "/", "Total", "reading 'total'", "app/counter.jsx:11"),
    bug("route handler's traceback", "/", "Order", "reading 'left'", "app/api/orders/route.js:4"),
    bug("server component error", "/account", undefined, "reading 'user'", "app/account/page.jsx:5"),
    bug("hydration mismatch", "/clock", undefined, "Hydration failed", "app/clock/page.jsx:5"),
  ],
  "django-shop": [
    bug("500 with a traceback", "/", "Price", "KeyError: 'mug'", "shop/views.py:28"),
    bug("503 to an XHR", "/", "Stock", "warehouse is offline", "static/shop.js:11"),
    bug("page that raises", "/report", undefined, "division by zero", "shop/views.py:24"),
  ],
  "node-shop": [bug("crashed server", "/", "Export", "exportOrders is not defined", "server.js:7")],
};

/** The reply to the one action that trips the bug. */
export async function trip(agent: McpSession, { page, button }: PlantedBug): Promise<string> {
  const loaded = await agent.text("browser", {
    action: "navigate",
    proxy_id: "app",
    url: page,
    timeout: "90s",
  });
  if (!button) return loaded;
  await agent.text("browser", { action: "wait", selector: "button:enabled", timeout: "90s" });
  return agent.text("browser", { action: "click", role: "button", name: button });
}

/** Next.js compiles a route on its first request, which on a slow machine outlasts an action's wait. */
export async function warmUp(url: string) {
  for (const path of ["/api/orders", "/clock"]) await (await fetch(url + path, { method: "HEAD" })).bytes();
}
