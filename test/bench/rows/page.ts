import type { Browser, Page } from "puppeteer-core";
import { launchChromium } from "../../support/chromium.ts";
import { connected, proxiedApp, proxyFor } from "../../support/proxied.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";
import { startBareProxy } from "../bare-proxies.ts";
import { atMost, interleave, type Report, verify } from "../measure.ts";
import { MODULES, viteApp } from "../vite-app.ts";

const ROUNDS = 21;

/** Changes 100 of 1,000 cells every 20 ms: by their text, by an attribute, or by replacing them. */
const TICKER = `<!doctype html><meta charset="utf-8"><style>b { float: left; width: 40px; height: 18px }</style><main></main><script>
  const board = document.querySelector("main");
  board.innerHTML = "<b>0</b>".repeat(1000);
  window.changes = 0;
  function change() {
    const cell = board.children[(changes * 7) % 1000];
    if (changes % 3 === 0) cell.firstChild.data = changes % 997;
    else if (changes % 3 === 1) cell.className = "at-" + changes;
    else cell.replaceWith(Object.assign(document.createElement("b"), { textContent: changes % 991 }));
    changes++;
  }
  window.tick = (ticks) => new Promise((done) => {
    const timer = setInterval(() => {
      for (let count = 0; count < 100; count++) change();
      if (--ticks === 0) done(clearInterval(timer));
    }, 20);
  });
</script>`;

/** In a context of its own, so with an empty cache. */
async function inFreshPage(browser: Browser, use: (page: Page) => Promise<number>) {
  await using context = await browser.createBrowserContext();
  const page = await context.newPage();
  return await use(page);
}

export async function run(): Promise<Report> {
  await using sandbox = new Sandbox("vite-shop");
  await using browser = await launchChromium();
  const agent = await sandbox.mcp();
  sandbox.write(viteApp());
  await agent.json("run", { script_name: "dev" });
  const vite: string = await until(
    async () => (await agent.json("proc", { action: "status", process_id: "dev" })).urls[0],
  );
  const proxied = await proxyFor(agent, vite);
  await using served = await startBareProxy("Bun.serve", new URL(vite).origin, sandbox);
  await using piped = await startBareProxy("node:http", new URL(vite).origin, sandbox);

  const load = await interleave([proxied.url, vite, served.url, piped.url], 2 * ROUNDS - 1, (url) =>
    inFreshPage(browser, async (page) => {
      await page.goto(url);
      const ms = await (await page.waitForFunction("window.renderedAt", { polling: 100 })).jsonValue();
      verify(
        (await page.evaluate("document.querySelectorAll('section').length")) === MODULES,
        "the app is not whole",
      );
      if (url === proxied.url) await connected(page);
      return ms as number;
    }),
  );

  await using ticker = await proxiedApp(agent, { "/": TICKER });
  const busyMs = (url: string) =>
    inFreshPage(browser, async (page) => {
      await page.goto(url);
      if (url === ticker.url) await connected(page);
      const session = await page.createCDPSession();
      await session.send("Performance.enable", { timeDomain: "threadTicks" });
      const soFar = async () => {
        const { metrics } = await session.send("Performance.getMetrics");
        return (metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN) * 1000;
      };
      await page.evaluate("tick(25)");
      const before = await soFar();
      await page.evaluate("tick(100)");
      const ms = (await soFar()) - before;
      verify((await page.evaluate("changes")) === 12_500, "the page did not change");
      return ms;
    });
  // The machine's speed drifts by more than what is measured here, so the two run side by side.
  const pairs: number[][] = [];
  while (pairs.length < ROUNDS) pairs.push(await Promise.all([ticker.url, ticker.app.origin].map(busyMs)));
  const busy = pairs.toSorted((a, b) => a[0] / a[1] - b[0] / b[1])[Math.floor(ROUNDS / 2)];
  verify((await ticker.log({ types: ["mutation"], limit: 1 })).length > 0, "no mutation was recorded");

  const bare = Math.min(...load.slice(2)) / load[1];
  return {
    title: "What a page pays",
    table: [
      ["ms", "through agnt", "without", "a bare Bun.serve", "a bare node:http in Bun"],
      [`cold load of a Vite app with ${MODULES} modules`, ...load.map(Math.round)],
      ["main thread's time for 10,000 changes in 2 s", ...busy.map(Math.round), "", ""],
    ],
    targets: [
      atMost(`the cold load, where the better bare proxy has ${bare.toFixed(2)}`, load[0] / load[1], 1.06),
      atMost("the changing page", busy[0] / busy[1], 1.05),
    ],
  };
}
