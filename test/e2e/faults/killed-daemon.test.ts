import { expect, test } from "bun:test";
import { readFileSync, watch } from "node:fs";
import { join } from "node:path";
import { launchChromium } from "../../support/chromium.ts";
import { isRunning, SERVER_JS } from "../../support/processes.ts";
import { connected } from "../../support/proxied.ts";
import { seeded } from "../../support/random.ts";
import { FIXTURES, Sandbox } from "../../support/sandbox.ts";
import { eventually, until } from "../../support/until.ts";
import { daemonPid, descendantsOf, noisePng, pageChannel, startProxy, textsOf } from "./support.ts";

test("a dev server, a tunnel and a browser end with a killed daemon; the proxy and its tab come back", async () => {
  await using box = new Sandbox();
  await using theirs = await launchChromium();
  // The tunnel's program is a stand-in, as the real service cannot be reached from a test.
  box.env.PATH = `${join(FIXTURES, "tunnels")}:${box.env.PATH}`;
  box.write({
    "package.json": JSON.stringify({ scripts: { dev: "node server.js" } }),
    "server.js": SERVER_JS.replace(
      "(_, response) => response",
      `(_, response) => response.setHeader("content-type", "text/html")`,
    ),
  });
  const agent = await box.mcp();
  const [{ local_url }] = (await box.json(["up"])).proxies;
  const page = await theirs.newPage();
  await page.goto(local_url);
  await connected(page);

  const random = seeded(11);
  for (const isSettled of [true, false]) {
    const pid = await daemonPid(box);
    const starts = Promise.all([
      agent.call("tunnel", { action: "start" }),
      agent.call("browser", { action: "navigate", url: local_url }),
    ]);
    const commands = () => [...descendantsOf(pid).values()].join("\n");
    await until(() => ["server.js", "cloudflared", "--headless"].every((name) => commands().includes(name)));
    if (isSettled) expect((await starts).map(({ isError }) => isError)).toEqual([false, false]);
    await Bun.sleep(random.between(0, 100));
    const family = [...descendantsOf(pid).keys()];
    process.kill(pid, "SIGKILL");
    await starts;
    await eventually(() => expect(family.filter(isRunning)).toEqual([]));
    await page.waitForFunction("!__devtool.isConnected()");

    const died = { state: "stopped", summary: expect.stringContaining("the daemon died") };
    expect((await agent.json("proc", { action: "list" })).processes).toMatchObject([
      { id: "dev", ...died },
      { id: "tunnel:cloudflare", ...died },
    ]);
    expect(await agent.text("proc", { action: "output", process_id: "dev" })).toContain("ready at");
    const proxy = await agent.json("proxy", { action: "status" });
    expect([proxy.local_url, proxy.public_url || undefined]).toEqual([local_url, undefined]);
    await connected(page);
    expect((await box.json(["up"])).proxies).toMatchObject([{ local_url }]);
    expect(await (await fetch(local_url)).text()).toContain("hello");
  }
});

test("every acknowledged message outlives a kill at a seeded moment, and one sent again is stored once", async () => {
  await using box = new Sandbox();
  const url = await startProxy(box);
  const random = seeded(12);
  for (let round = 0; round < 4; round++) {
    const texts = Array.from(
      { length: 40 },
      (_, at) => `${round}.${at} ${"é".repeat(random.between(0, 9000))}.`,
    );
    const [pid, killAfter] = [await daemonPid(box), random.between(1, 30)];
    const acknowledged: string[] = [];
    using before = await pageChannel(url);
    const unsent = texts.entries();
    // Three are under way at any time, so the kill finds the daemon at work.
    const keepSending = async () => {
      for (const [at, text] of unsent) {
        if ((await before.say(text, `${round}.${at}`)).error) return;
        if (acknowledged.push(text) === killAfter) process.kill(pid, "SIGKILL");
        if (acknowledged.length >= killAfter) return;
      }
    };
    await Promise.all([keepSending(), keepSending(), keepSending()]);
    await until(() => !isRunning(pid));

    expect(acknowledged.length).toBeGreaterThanOrEqual(killAfter);
    const kept = textsOf(await box.json(["inbox", "read"]));
    expect(kept).toEqual(expect.arrayContaining(acknowledged));
    using after = await pageChannel(url);
    for (const [at, text] of texts.entries()) await after.say(text, `${round}.${at}`);
    expect([...kept, ...textsOf(await box.json(["inbox", "read"]))]).toEqual(texts);
  }
});

test("a baseline that is being replaced at the kill is whole: the old one, or the new", async () => {
  await using box = new Sandbox();
  const agent = await box.mcp();
  const pictures = (version: number) => [0, 1, 2].map((at) => noisePng(32, 3 * version + at));
  const take = (version: number) =>
    agent.call("snapshot", {
      action: "baseline",
      name: "home",
      pages: pictures(version).map((png, at) => ({ url: `/${at}`, screenshot_data: png.toBase64() })),
    });
  expect((await take(0)).isError).toBe(false);

  const random = seeded(13);
  let [standing, next, interrupted] = [0, 1, 0];
  for (let round = 0; round < 8; round++) {
    const { pid } = await agent.json("daemon", { action: "info" });
    // The moments are the steps of a replacement: its draft appears, the old one moves, the new one takes its place.
    const killAt = random.between(1, 5);
    let steps = 0;
    const watcher = watch(join(box.state, "baselines"), () => {
      if (++steps === killAt) process.kill(pid, "SIGKILL");
    });
    let attempted = standing;
    while (steps < killAt) {
      attempted = next++;
      if ((await take(attempted)).isError) interrupted++;
      else standing = attempted;
    }
    watcher.close();
    await until(() => !isRunning(pid));

    const { pages } = await agent.json("snapshot", { action: "get", name: "home" });
    const saved = pages.map(({ screenshot }) => readFileSync(screenshot));
    if (Bun.deepEquals(saved, pictures(attempted))) standing = attempted;
    expect(saved).toEqual(pictures(standing));
    expect((await agent.json("snapshot", { action: "list" })).baselines).toMatchObject([{ name: "home" }]);
  }
  expect(interrupted).toBeGreaterThan(0);
});

test("a client that dies while it waits takes no message with it", async () => {
  await using box = new Sandbox();
  box.env.AGNT_DEBUG = "1";
  using page = await pageChannel(await startProxy(box));
  const clients = async () => (await box.json(["daemon", "info"])).client_count;
  const client = box.spawn(["inbox", "wait", "--timeout", "5m"]);
  await until(async () => (await clients()) === 2);
  client.kill("SIGKILL");
  await until(() => readFileSync(join(box.state, "logs/daemon.log"), "utf8").includes("inbox wait ok"));
  await page.say("still here");
  expect(textsOf(await box.json(["inbox", "read"]))).toEqual(["still here"]);
});
