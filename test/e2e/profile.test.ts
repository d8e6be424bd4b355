import { afterAll, describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CPUProfileDataModel } from "@paulirish/trace_engine/models/cpu_profile/CPUProfileDataModel.js";
import { decode } from "fast-png";
import { countTokens } from "gpt-tokenizer";
import { Desk } from "../support/page-ui.ts";
import { PYTHON } from "../support/python.ts";
import { Sandbox } from "../support/sandbox.ts";

const click = (name: string) => ({ action: "click", role: "button", name });

/** A desk that opens with its first test, so that only one app runs at a time. */
function app(fixture: string, files: Record<string, string> = {}) {
  let opening: Promise<Desk> | undefined;
  const open = () => {
    const sandbox = opening ? undefined : new Sandbox(fixture);
    sandbox?.write(files);
    opening ??= Desk.open(undefined, sandbox);
    return opening;
  };
  afterAll(async () => (await opening)?.sandbox.dispose());
  const profile = async (args: object) => {
    const text = await (await open()).agent.text("profile", { timeout: "90s", ...args });
    if (Bun.env.SHOW) console.log(text);
    expect(countTokens(text)).toBeLessThanOrEqual(500);
    return text;
  };
  /** The first cause, with its line. */
  const first = async (args: object) => /^1\. (.*\n.*)/m.exec(await profile(args))?.[1];
  return { open, profile, first };
}

describe("a Node server", () => {
  const { open, profile, first } = app("slow-shop");

  test("a healthy page gets no alarm, and files that open", async () => {
    const { sandbox } = await open();
    const { causes, metrics, files } = await sandbox.json(["profile", "load", "/"]);
    expect(causes).toEqual([]);
    expect(Object.keys(metrics)).toEqual(["first_byte_ms", "lcp_ms", "ready_ms", "blocking_ms", "cls"]);
    expect(
      JSON.parse(Buffer.from(Bun.gunzipSync(readFileSync(files.trace))).toString()).traceEvents.length,
    ).toBeGreaterThan(100);
    const profiles = files.cpu_profiles.map((path: string) => JSON.parse(readFileSync(path, "utf8")));
    expect(
      profiles.map(({ nodes }: { nodes: { callFrame: object }[] }) => nodes[0]?.callFrame),
    ).toMatchObject([{ functionName: "(root)" }, { functionName: "(root)" }]);
    expect(decode(readFileSync(files.waterfall)).width).toBe(1100);
  });

  test.each([
    ["/blocked", /rendering waits for the script \/analytics\.js\n {3}→ blocked\.html:4$/],
    ["/busy", /the page runs buildIndex\(\)\n {3}→ busy\.js:1$/],
    ["/gallery", /img\.hero has no size until it loads.*\n {3}→ gallery\.html:5$/],
  ])("the cause on %s is named first", async (url, cause) => {
    expect(await first({ action: "load", url })).toMatch(cause);
  });

  test("an action is followed into the server, also as a flow", async () => {
    const { agent } = await open();
    await agent.text("flow", {
      action: "save",
      name: "rank",
      steps: [{ action: "navigate", url: "/" }, click("Rank")],
    });
    expect(await first({ action: "action", flow: "rank" })).toMatch(
      /the server runs rankProducts\(\)\n {3}→ server\.js:14$/,
    );
  });

  test("bad input is told", async () => {
    const { agent } = await open();
    expect(await agent.error("profile", { action: "action" })).toContain("Give either steps");
    expect(await agent.error("profile", { action: "load", url: "/missing" })).toContain("answered 404");
    const steps = [{ action: "navigate", url: "/" }, { action: "reload" }];
    expect(await agent.error("profile", { action: "memory", steps })).toContain("load another document");
  });

  test("serial awaits are named at their lines, the audit counts them, and their fix shows in the next profile", async () => {
    const desk = await open();
    expect(await first({ action: "load", url: "/dashboard", timeout: "12s" })).toMatch(
      /^\d\d+%.*awaits 3 things one after another.*\n {3}→ server\.js:8, 9, 10$/,
    );
    await desk.agent.text("browser", { action: "navigate", url: "/dashboard" });
    expect(await desk.exec("__devtool.auditPerformance()")).toMatchObject({
      grade: "B",
      issues: [{ type: "slow-server", severity: "critical" }],
    });

    const source = readFileSync(join(desk.sandbox.project, "server.js"), "utf8");
    desk.sandbox.write({ "server.js": source.replace(/await sleep\(\d+\);/g, "") });
    await desk.agent.text("proc", { action: "restart", process_id: "dev" });
    const [url] = (await desk.agent.json("proc", { action: "status", process_id: "dev" })).urls;
    expect(await profile({ action: "load", url: `${url}/dashboard`.replace(/(?<=\d)\/\//, "/") })).toMatch(
      /Nothing in the app's own.*\nSince the last profile: first byte \d\.\d+ s → \d+ ms/,
    );
  });
});

describe("a page that waits or leaks without a request", () => {
  const { profile, first } = app("quiet-page");
  const on = (url: string, name: string) => [{ action: "navigate", url }, click(name)];

  test.each([
    ["Search", /the page waits for a timer\n {3}→ waits\.js:11$/],
    ["Quote", /the page waits for an answer on a WebSocket\n {3}→ waits\.js:7$/],
    ["Sort", /the page waits for an answer from a worker\n {3}→ waits\.js:17$/],
  ])("the wait after %s is named at its line", async (name, cause) => {
    expect(await first({ action: "action", steps: on("/", name) })).toMatch(cause);
  });

  test.each(["Copy", "Clock"])("the timer after %s keeps nobody waiting", async (name) => {
    const text = await profile({ action: "action", steps: on("/", name) });
    expect(text).toContain("Nothing in the app's own");
    expect(text).not.toContain("not looked for");
  });

  test.each([
    ["/", "Ping", "A message on a WebSocket had no answer by the end (waits.js:7)."],
    ["/?angular", "Copy", "Needless renders were not looked for"],
  ])("what was not seen on %s after %s is said", async (url, name, note) => {
    expect(await profile({ action: "action", steps: on(url, name) })).toContain(note);
  });

  test("a timer that holds back the content is named", async () => {
    expect(await first({ action: "load", url: "/?timer", timeout: "10s" })).toMatch(
      /the page waits for a timer\n {3}→ waits\.js:35$/,
    );
  });

  test("a wait without a known cause gets no all-clear", async () => {
    const text = await profile({ action: "load", url: "/?animation", timeout: "10s" });
    expect(text).toMatch(/agnt found no cause for .* of the wait/);
    expect(text).not.toContain("Nothing in");
  });

  test.each([
    ["Observe", "1 callback, held by a new ResizeObserver\n   → leaks.js:5\n"],
    ["Once", "1 callback, held by a listener\n   → leaks.js:9\n"],
    ["Animate", "1 requestAnimationFrame loop, never cleared\n   → leaks.js:12\n"],
    ["Toast", "1 element left in the page: div.toast in body\n"],
    ["Tidy", "no listeners, timers, detached nodes or objects pile up"],
  ])("what %s leaves behind is told once", async (name, leak) => {
    const text = await profile({ action: "memory", steps: on("/leaks", name) });
    expect(text).toContain(leak);
    expect(text).not.toContain("\n2. ");
  });
});

describe("a Python server", () => {
  const dev = `${PYTHON} -m uvicorn shop:app --port 0`;
  const { open, first } = app("slow-shop", { "package.json": JSON.stringify({ scripts: { dev } }) });

  test("an N+1 query is named first, and the audit counts it", async () => {
    expect(await first({ action: "load", url: "/orders" })).toMatch(
      /runs 300 times in one request \(N\+1\): select name.*\n {3}→ shop\.py:16$/,
    );
    const desk = await open();
    await desk.agent.text("browser", { action: "navigate", url: "/orders" });
    expect(await desk.exec("__devtool.auditPerformance()")).toMatchObject({
      stats: { queries: 301 },
      issues: [{ type: "repeated-query", examples: ["300 times at shop.py:16"] }],
    });
  });

  test("serial awaits are named at their lines", async () => {
    expect(await first({ action: "load", url: "/dashboard" })).toMatch(
      /awaits 2 things one after another.*\n {3}→ shop\.py:22, 23$/,
    );
  });

  test("a hot function is named, and DevTools' own model reads it from the saved CPU profile", async () => {
    const { causes, files } = await (await open()).sandbox.json(["profile", "load", "/primes"]);
    expect(causes[0].source).toBe("shop.py:28");
    const model = new CPUProfileDataModel(JSON.parse(readFileSync(files.cpu_profiles.at(-1), "utf8")));
    const nodes = model.nodes() ?? [];
    const hot = nodes.find(({ functionName }) => functionName === "count_primes");
    expect(hot).toMatchObject({ lineNumber: 26, parent: { functionName: "primes" } });
    expect(hot?.total).toBeGreaterThan(0);
  });
});

describe("a React app", () => {
  const { profile, first } = app("vite-desk");
  const on = (url: string, ...names: string[]) => [{ action: "navigate", url }, ...names.map(click)];

  test("a chain of requests is named at the lines that await", async () => {
    expect(await first({ action: "load", url: "/serial", timeout: "20s" })).toMatch(
      /3 requests one after another: GET \/api\/user.*\n {3}→ src\/Slow\.jsx:6, 7, 8$/,
    );
  });

  test("an expensive render is named, with the prop that caused it", async () => {
    const text = await profile({ action: "action", steps: on("/report", "Refresh") });
    expect(text).toMatch(/slowest click is painted after (?:[4-9]\d\d ms|[\d.]+ s)/);
    expect(text).toMatch(
      /^1\. .*countPrimes\(\), called by Chart at src\/Slow\.jsx:24\n {3}→ src\/Slow\.jsx:18$/m,
    );
    expect(text).toMatch(
      /Chart rendered 1 time for nothing .*the prop options is made anew.*\n {3}→ src\/Slow\.jsx:51$/m,
    );
  });

  test("forced layouts are named at the line that measures", async () => {
    expect(await first({ action: "action", steps: on("/report", "Equalise") })).toMatch(
      /forces about \d+ layouts.*\n {3}→ src\/Slow\.jsx:33$/,
    );
  });

  test("what leaks is named at its line, and a tidy component gets no alarm", async () => {
    const text = await profile({ action: "memory", steps: on("/leaky", "Leaky", "Close") });
    expect(text).toContain('1. 1 listener for "resize" on window, never removed\n   → src/Slow.jsx:64\n');
    expect(text).toContain("2. 1 setInterval, never cleared\n   → src/Slow.jsx:65\n");
    expect(text).toMatch(/3\. 1 detached element .*held by closed\n {3}→ src\/Slow\.jsx:68\n/);
    expect(text).not.toContain("4. ");
    expect(await profile({ action: "memory", steps: on("/leaky", "Tidy", "Close") })).toContain(
      "no listeners, timers, detached nodes or objects pile up",
    );
  });
});

describe("a Vue app", () => {
  const { open, profile } = app("vite-frameworks", {
    "index.html":
      '<link rel="icon" href="data:,"><div id="app"></div><script type="module" src="/src/main.js"></script>',
    "src/main.js":
      'import { createApp } from "vue";\nimport Report from "./Report.vue";\ncreateApp(Report).mount("#app");',
    "src/Report.vue": `<script setup>
import { ref } from "vue";
import PrimeChart from "./PrimeChart.vue";
const [ticks, limit] = [ref(0), ref(2e6)];
</script>
<template>
  <button @click="ticks++">Refresh</button> <button @click="limit += 1000">Extend</button> {{ ticks }}
  <prime-chart :options="{ limit }" />
</template>`,
    "src/PrimeChart.vue": `<script setup>
defineProps(["options"]);
function countPrimes(limit) {
  let count = 0;
  for (let number = 2, by = 2; number < limit; number++, by = 2) {
    while (by * by <= number && number % by) by++;
    if (by * by > number) count++;
  }
  return count;
}
</script>
<template><p>{{ countPrimes(options.limit) }} primes</p></template>`,
  });
  const clicking = (name: string) =>
    profile({ action: "action", steps: [{ action: "navigate", url: "/" }, click(name)] });

  test("a render for nothing is named with its prop, and one with a reason is not", async () => {
    expect(await clicking("Refresh")).toMatch(
      /PrimeChart rendered 1 time for nothing .*the prop options is made anew.*\n {3}→ src\/Report\.vue:8$/m,
    );
    const needed = await clicking("Extend");
    expect(needed).not.toContain("for nothing");
    expect(needed).toMatch(
      /^1\. .*the page runs countPrimes\(\), called by a template at src\/PrimeChart\.vue:12\n {3}→ src\/PrimeChart\.vue:3$/m,
    );
  });

  test("what Vue keeps for its DevTools at first is no leak", async () => {
    const steps = [{ action: "navigate", url: "/" }, click("Extend")];
    expect(await profile({ action: "memory", steps })).toContain("objects pile up");
  });

  test("a click after an explained one is timed, or said not to be", async () => {
    const { agent } = await open();
    await agent.text("browser", { action: "navigate", url: "/" });
    await agent.text("browser", { ...click("Refresh"), explain: true });
    expect(await profile({ action: "action", steps: [click("Refresh")] })).toMatch(
      /its slowest click is painted|Chrome did not time its input/,
    );
  });
});
