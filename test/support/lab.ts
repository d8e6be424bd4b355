import { afterAll, beforeAll } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { join } from "node:path";
import type { Browser, Page } from "puppeteer-core";
import { launchChromium } from "./chromium.ts";
import { connected, proxiedApp } from "./proxied.ts";
import { FIXTURES, type McpSession, Sandbox } from "./sandbox.ts";

export const HEAD =
  '<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content="width=device-width"><title>Lab</title>';

/** A grey picture of that size, as a URL. */
export const picture = (width: number, height: number) => `/picture.png?${width}x${height}`;

/** One proxied site and one tab of the user's, for a file's tests to put pages on. `/bootstrap` is the fixture's page. */
export function useLab() {
  const pages = new Map<string, string | RequestListener>();
  const serve: RequestListener = async (request, response) => {
    const [path = "", query = ""] = request.url?.split("?") ?? [];
    const page = pages.get(path);
    if (typeof page === "function") return page(request, response);
    if (page !== undefined) return response.writeHead(200, { "content-type": "text/html" }).end(page);
    if (path === "/picture.png") {
      const [width = 1, height = 1] = query.split("x").map(Number);
      const { encode } = await import("fast-png");
      return response.end(
        encode({ width, height, channels: 1, data: new Uint8Array(width * height).fill(128) }),
      );
    }
    const file = join(FIXTURES, "bootstrap-page", path === "/bootstrap" ? "index.html" : path);
    if (!existsSync(file) || path === "/") return response.writeHead(404).end();
    response.writeHead(200, { "content-type": Bun.file(file).type }).end(readFileSync(file));
  };
  const lab = {
    box: new Sandbox(),
    pages,
    agent: undefined as unknown as McpSession,
    browser: undefined as unknown as Browser,
    tab: undefined as unknown as Page,
    site: undefined as unknown as Awaited<ReturnType<typeof proxiedApp>>,
    async visit(path: string) {
      await lab.tab.goto(lab.site.url + path);
      await connected(lab.tab);
    },
    async show(html: string, head = HEAD) {
      pages.set("/page", head + html);
      await lab.visit("/page");
    },
    /** `d` stands for `__devtool`. */
    run: (code: string) => lab.site.exec(`const d = __devtool; ${code}`),
  };
  beforeAll(async () => {
    [lab.agent, lab.browser] = await Promise.all([lab.box.mcp(), launchChromium()]);
    [lab.site, lab.tab] = await Promise.all([proxiedApp(lab.agent, serve), lab.browser.newPage()]);
  });
  afterAll(async () => {
    lab.site.app.close();
    await Promise.all([lab.box.dispose(), lab.browser.close()]);
  });
  return lab;
}
