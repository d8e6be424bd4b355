import { expect, test } from "bun:test";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { launchChromium } from "../../support/chromium.ts";
import { isRunning } from "../../support/processes.ts";
import { until } from "../../support/until.ts";
import { useDriver } from "./support.ts";

const browser = useDriver();
const { sandbox, site } = browser;

test("without a browser, the message says how to get one", async () => {
  expect(await browser.json("status")).toEqual({ running: false, tabs: [] });
  expect(await browser.refusal("snapshot")).toContain("Call navigate");
  const missing = await sandbox.cli(["browser", "start"], { env: { AGNT_CHROME: "/no/such/chrome" } });
  expect(missing).toMatchObject({ code: 1, stderr: expect.stringContaining("Install Chrome or Chromium") });
});

test("a project keeps its cookies across restarts, and another project does not see them", async () => {
  const url = site.page("");
  await browser.do("navigate", { url });
  await browser.eval(`document.cookie = "user=kim; max-age=9999"`);
  const { pid } = await browser.json("status");
  await browser.do("stop");
  await until(() => !isRunning(pid));
  await browser.do("navigate", { url });
  expect(await browser.eval("[document.cookie, innerWidth, innerHeight]")).toEqual(["user=kim", 1280, 720]);

  const other = { cwd: join(sandbox.root, "other") };
  mkdirSync(other.cwd);
  await sandbox.json(["browser", "navigate", url], other);
  expect((await sandbox.json(["browser", "eval", "document.cookie"], other)).result).toBe("");
  await sandbox.json(["browser", "stop"], other);
});

test("the browser asks for nothing outside this machine", async () => {
  const [log, logging] = [join(sandbox.root, "net.json"), join(sandbox.root, "logging-chromium")];
  writeFileSync(logging, `#!/bin/sh\nexec '${sandbox.env.AGNT_CHROME}' '--log-net-log=${log}' "$@"\n`, {
    mode: 0o755,
  });
  await browser.do("stop");
  await sandbox.json(
    ["browser", "navigate", site.page(`<form><input name="email"><input type="password"></form>`)],
    { env: { AGNT_CHROME: logging } },
  );
  await browser.do("type", { selector: "[name=email]", text: "kim@example.test" });
  await browser.do("stop");
  const hosts = [...(await Bun.file(log).text()).matchAll(/"url":"https?:\/\/([^/:"]+)/g)].map(
    ([, host]) => host,
  );
  expect([...new Set(hosts)]).toEqual(["127.0.0.1"]);
});

test("after the browser is killed, the next call finds it back on its page", async () => {
  await browser.open("<h1>Still here</h1>");
  const { pid } = await browser.json("status");
  process.kill(pid, "SIGKILL");
  await until(async () => !(await browser.json("status")).running);
  expect(await browser.do("snapshot")).toContain("Still here");
});

test("a hung page blocks only its own calls, and reload frees it", async () => {
  await browser.open(`<h1>Fine</h1><button onclick="got('stuck'); for (;;);">Hang</button>`);
  const [{ id: tab }] = (await browser.json("tabs")).tabs;
  await browser.do("new_tab", { url: site.page("<h1>Other</h1>", "b.test") });
  const hanging = browser.refusal("click", { name: "Hang", tab });
  await until(() => browser.received.includes("stuck"));
  expect(await browser.do("snapshot")).toContain("Other");
  expect((await browser.json("screenshot")).width).toBe(1280);
  expect((await browser.json("tabs")).tabs).toHaveLength(2);

  await browser.eval("setTimeout(() => { got('unnoticed'); for (;;); }, 50)");
  await until(() => browser.received.includes("unnoticed"));
  await browser.do("reload");
  expect(await browser.do("snapshot")).toContain("Other");

  expect(await hanging).toContain("does not answer");
  await browser.do("reload", { tab });
  expect(await browser.do("snapshot", { tab })).toContain("Fine");
});

test("the browser dies with the daemon, even a killed one", async () => {
  const { pid } = await browser.json("start");
  process.kill((await sandbox.json(["daemon", "status"])).pid, "SIGKILL");
  await until(() => !isRunning(pid));
});

test("a browser named by AGNT_CDP_URL is attached to, its tabs are left alone, a crashed one comes back, and it outlives stop", async () => {
  await using theirs = await launchChromium([
    `--remote-debugging-port=0`,
    "--remote-debugging-pipe",
    `--user-data-dir=${join(sandbox.root, "theirs")}`,
  ]);
  const own = await theirs.newPage();
  await own.goto(site.page("<title>Mine</title><h1>Private</h1>"));
  const port = await until(
    async () => (await Bun.file(join(sandbox.root, "theirs/DevToolsActivePort")).text()).split("\n")[0],
  );
  const env = { AGNT_CDP_URL: `http://127.0.0.1:${port}` };
  const run = (...args: string[]) => sandbox.json(["browser", ...args], { env });

  site.received = [];
  await run("navigate", site.page(`<button onclick="got('click')">Go</button>`));
  await run("click", "--name", "Go");
  expect(browser.received).toEqual(["click"]);
  expect(await own.evaluate("[document.title, typeof __devtool_managed]")).toEqual(["Mine", "undefined"]);
  const { attached, tabs } = await run("status");
  expect(attached).toBe(true);
  await run("tab-switch", tabs.find(({ title }: { title: string }) => title === "Mine").id);
  expect((await run("snapshot")).snapshot).toContain("Private");
  const crashed = new Promise((resolve) => own.once("error", resolve));
  (await own.createCDPSession()).send("Page.crash").catch(() => {});
  await crashed;
  await until(async () => (await run("snapshot")).snapshot.includes("Private"));
  await run("stop");
  expect(await own.title()).toBe("Mine");
});
