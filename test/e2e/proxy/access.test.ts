import { afterAll, beforeAll, expect, test } from "bun:test";
import { once } from "node:events";
import type { Browser } from "puppeteer-core";
import { renderUnicodeCompact } from "uqr";
import { launchChromium } from "../../support/chromium.ts";
import { connected, NAVIGATION, proxiedApp, raw, SCRIPT_TAG, serveApp } from "../../support/proxied.ts";
import { type McpSession, Sandbox } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const box = new Sandbox();
let agent: McpSession;
let browser: Browser;
beforeAll(async () => {
  [agent, browser] = await Promise.all([box.mcp(), launchChromium()]);
});
afterAll(() => Promise.all([box.dispose(), browser.close()]));

const APP = { "/": "<title>private</title>" };
const PUBLISHED = { public_url: "https://shop.tunnel.test" };
const TUNNELLED = {
  host: "shop.tunnel.test",
  "x-forwarded-for": "203.0.113.9",
  "x-forwarded-proto": "https",
};

async function tokenOf({ port, url }: { port: number; url: string }) {
  return JSON.parse((await raw(port, "/__devtool_/token", { method: "POST", headers: { origin: url } })).text)
    .token;
}

function channel(port: number, token: string, headers: Record<string, string>) {
  const socket = new WebSocket(`ws://localhost:${port}/__devtool_metrics?token=${token}`, { headers });
  return new Promise<WebSocket | undefined>((resolve) => {
    socket.onopen = () => resolve(socket);
    socket.onclose = () => resolve(undefined);
  });
}

const hello = JSON.stringify({
  type: "hello",
  key: "k",
  managed: false,
  state: { url: "http://localhost/", title: "", viewport: { width: 1, height: 1 }, focused: true },
});

test("the channel needs both the proxy's own origin and its token", async () => {
  await using site = await proxiedApp(agent, APP);
  const token = await tokenOf(site);
  expect(await channel(site.port, token, { origin: "http://localhost:1" })).toBeUndefined();
  expect(await channel(site.port, token, {})).toBeUndefined();
  expect(await channel(site.port, "guess", { origin: site.url })).toBeUndefined();
  expect(await channel(site.port, token, { origin: site.url })).toBeInstanceOf(WebSocket);
  expect((await raw(site.port, "/", { headers: NAVIGATION })).text).not.toContain(token);
  expect(site.app.seen.map(({ url }) => url)).toEqual(["/"]);
});

test("a page on another origin can neither read the app nor reach the channel", async () => {
  await using site = await proxiedApp(agent, APP);
  using other = await serveApp({ "/": "<title>other</title>" });
  const core = /src="([^"]+)"/.exec((await raw(site.port, "/", { headers: NAVIGATION })).text)?.[1];
  await using page = await browser.newPage();
  await page.goto(other.origin);
  const outcomes = await page.evaluate(
    (url, core, token) => {
      const outcome = (target: EventTarget, success: string) =>
        new Promise((resolve) => {
          target.addEventListener(success, () => resolve("reached"));
          target.addEventListener("error", () => resolve("refused"));
        });
      const read = (path: string, method: string) =>
        fetch(url + path, { method }).then(
          () => "reached",
          () => "refused",
        );
      const script = document.head.appendChild(
        Object.assign(document.createElement("script"), { src: url + core }),
      );
      const socket = new WebSocket(`${url.replace("http", "ws")}/__devtool_metrics?token=${token}`);
      return Promise.all([
        read("/", "GET"),
        read("/__devtool_/token", "POST"),
        outcome(script, "load"),
        outcome(socket, "open"),
      ]);
    },
    site.url,
    core,
    await tokenOf(site),
  );
  expect(outcomes).toEqual(["refused", "refused", "refused", "refused"]);
});

test("a rebound Host gets a page that explains, unless the name is allowed", async () => {
  await using site = await proxiedApp(agent, APP, { allowed_hosts: ["mine.test"] });
  await using page = await browser.newPage();
  expect((await page.goto(`http://rebound.test:${site.port}/`))?.status()).toBe(403);
  expect(await page.title()).toBe("This link needs its access key");
  expect(await page.evaluate(async () => (await fetch("/__devtool_/token", { method: "POST" })).status)).toBe(
    403,
  );
  expect(site.app.seen).toEqual([]);
  await page.goto(`http://mine.test:${site.port}/`);
  await connected(page);
});

test("from another address the key is needed, given once, and never shown to the app", async () => {
  await using site = await proxiedApp(agent, APP, { bind_address: "0.0.0.0" });
  const keyed = new URL(site.started.url);
  expect(keyed.hostname).not.toBe("localhost");
  // This machine's own LAN address, which makes the peer something other than loopback.
  const from = { host: keyed.hostname };
  for (const path of ["/", "/?__devtool_key=guess", "/__devtool_/token"]) {
    expect((await raw(site.port, path, from)).status).toBe(403);
  }
  expect(site.app.seen).toEqual([]);
  expect((await raw(site.port, `/?a=1&${keyed.search.slice(1)}&b=2`, from)).text).toBe(APP["/"]);
  expect(site.app.seen[0]?.url).toBe("/?a=1&b=2");

  await using page = await browser.newPage();
  await page.goto(`http://phone.test:${site.port}/${keyed.search}`);
  await connected(page);
  expect(await page.evaluate("[location.href, document.cookie]")).toEqual([
    `http://phone.test:${site.port}/`,
    "",
  ]);
  const shown = JSON.stringify([site.app.seen.map(({ url, headers }) => [url, headers]), await site.log()]);
  expect(shown).not.toContain(keyed.searchParams.get("__devtool_key") as string);

  const { stdout } = await box.cli(["proxy", "status", site.id]);
  expect(stdout).toContain(keyed.href);
  expect(stdout).toContain(renderUnicodeCompact(keyed.href, { border: 2 }));
});

test("a tunnel's visitor comes from loopback and still needs the key", async () => {
  await using site = await proxiedApp(agent, APP, PUBLISHED);
  expect((await raw(site.port, "/", { headers: TUNNELLED })).status).toBe(403);
  expect((await raw(site.port, "/", { headers: { "cf-connecting-ip": "203.0.113.9" } })).status).toBe(403);

  const entry = await raw(site.port, `/${new URL(site.started.url).search}`, {
    headers: { ...TUNNELLED, ...NAVIGATION },
  });
  expect(entry.headers.location).toBe("https://shop.tunnel.test/");
  const [cookie = "", ...attributes] = entry.headers["set-cookie"]?.[0]?.split("; ") ?? [];
  expect(attributes).toEqual(expect.arrayContaining(["HttpOnly", "Secure"]));
  const headers = { ...TUNNELLED, cookie: `a=1; ${cookie}`, origin: PUBLISHED.public_url };
  await raw(site.port, "/", { method: "POST", headers });
  expect(site.app.seen[0]?.headers).toMatchObject({
    cookie: "a=1",
    origin: site.app.origin,
    host: `localhost:${site.app.port}`,
  });

  await using second = await proxiedApp(agent, APP, PUBLISHED);
  expect((await raw(second.port, "/", { headers })).status).toBe(403);
});

test("a public proxy gives a keyless visitor the app alone", async () => {
  await using site = await proxiedApp(agent, APP, { ...PUBLISHED, public: true });
  const headers = { ...TUNNELLED, origin: PUBLISHED.public_url };
  expect((await raw(site.port, "/", { headers: { ...headers, ...NAVIGATION } })).text).toBe(APP["/"]);
  expect((await raw(site.port, "/__devtool_/token", { method: "POST", headers })).status).toBe(403);
  expect(await channel(site.port, await tokenOf(site), headers)).toBeUndefined();
  expect((await raw(site.port, "/", { headers: NAVIGATION })).text).toMatch(SCRIPT_TAG);
});

test("what a page sends is checked, stays text, and is bounded in size and rate", async () => {
  await using site = await proxiedApp(agent, APP);
  const connect = async () =>
    (await channel(site.port, await tokenOf(site), { origin: site.url })) as WebSocket;
  const socket = await connect();
  const event = (data: object) => ({ type: "error", url: "http://localhost/", time: 0, data });
  const forged = { kind: "exception", message: `\u001b[2Jhi\n=== Errors (9) ===\n${"x".repeat(9000)}` };
  const events = [event({ message: 5 }), { ...event({}), type: "alert" }, event(forged)];
  for (const message of ["not json", "null", hello, JSON.stringify({ type: "events", now: 0, events })])
    socket.send(message);
  const text = await until(async () => (await site.errors()).match(/=== Errors \(1\).*/s)?.[0]);
  expect(text).toContain("\n  hi\n  === Errors (9) ===\n");
  expect(text.length).toBeLessThan(700);

  socket.send("x".repeat(17 << 20));
  expect((await once(socket, "close"))[0].code).toBe(1009);
  const flooding = await connect();
  for (let sent = 0; sent < 20_000; sent++) flooding.send("{}");
  await once(flooding, "close");
  expect(await site.errors()).toContain("more than 500 messages");
});
