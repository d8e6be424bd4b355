import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { formatValue, formatVariables } from "../../src/core/timeline/value-preview.ts";
import { instrumented, NODE } from "../support/instrumented.ts";
import { eventually, until } from "../support/until.ts";

const post = (body: object) => ({ method: "POST", body: JSON.stringify(body) });

describe("an Express server", () => {
  let app: Awaited<ReturnType<typeof instrumented>>;
  beforeAll(async () => {
    app = await instrumented("values-api");
    await app.serve([NODE, "server.js"], {}, { PAYMENT_API_KEY: "sk_live_0123456789" });
  });
  afterAll(() => app[Symbol.asyncDispose]());

  test("logs and swallowed exceptions are seen without a recording, and functions are not", async () => {
    const { lines, of } = await app.ask("/total?user=7");
    expect(lines).toEqual([
      "GET /total?user=7 200",
      "  log: listed 2  server.js:9",
      expect.stringMatching(/^ {2}swallowed SyntaxError: Expected property name.* {2}shop.js:10$/),
    ]);
    expect(of("span")[0]?.recorded).toBe(false);
    expect(app.instrumentation.servers(app.project)).toMatchObject([{ process: "api", sees: "values" }]);
  });

  test("a recording has each function under its caller, with what an async one resolved to", async () => {
    const { story } = await app.explain("/total?user=7");
    expect(story).toContain(
      '\n    listItems(user = 7, wait = 0) → [{price: "10", user: 7}, {price: "5"}]  shop.js:3',
    );
    expect(story).toContain('\n    loadCoupon(raw = "{oops") → null  shop.js:8\n      swallowed SyntaxError');
    expect(story).toContain(
      '\n    subtotal(items = [{price: "10", user: 7}, {price: "5"}]) → "0105"  shop.js:16',
    );
    expect((await app.explain("/late")).story).toContain("double(value = 21) → 42  late.js:1");
  });

  test("a call has the outer variables that it uses, without modules", async () => {
    const calls = (await app.explain("/ship", post({ zone: "A" }))).of("call");
    expect(calls.map(({ reads = [] }) => formatVariables(reads))).toEqual([
      "",
      'ZONES = {A: {name: "A", rate: {base: 4}}, B: {name: "B"}}',
    ]);
  });

  test("requests and calls that overlap keep their own values", async () => {
    const recording = await app.instrumentation.record(app.project);
    const asked = await Promise.all(
      [1, 2, 3].map((user) => app.ask(`/total?user=${user}&wait=${90 - user * 30}`)),
    );
    const { of } = await app.ask("/each");
    await recording.end();
    for (const [at, { story }] of asked.entries())
      expect(new Set(story.match(/user(?: = |: |=)\d/g)?.map((found) => found.at(-1)))).toEqual(
        new Set([`${at + 1}`]),
      );
    const listed = of("call").filter(({ name }) => name === "listItems");
    expect(
      listed.map(({ args, result }) => `${args[0]?.value} ${formatValue(result ?? null)}`).sort(),
    ).toEqual(['1 [{price: "10", user: 1}, {price: "5"}]', '30 [{price: "10", user: 30}, {price: "5"}]']);
  });

  test("a library's error is seen in an empty catch, a promise's catch and a bound one", async () => {
    const { of } = await app.explain("/swallow");
    expect(
      of("exception").map(({ error, swallowed, site }) => [
        /missing-\d/.exec(error)?.[0],
        swallowed,
        site?.line,
      ]),
    ).toEqual([
      ["missing-1", true, 31],
      ["missing-2", true, 32],
      ["missing-3", true, 34],
    ]);
  });

  test("a printed error has the variables that its line names, recorded or not", async () => {
    await app.ask("/ship", post({ zone: "B" }));
    expect(await app.valuesOf("reading 'base'")).toBe('zone = {name: "B"}');
    const { story } = await app.explain("/ship", post({ zone: "C" }));
    expect(story).toContain('shipping(name = "C") threw TypeError');
    expect(story).not.toContain("swallowed");
    expect(await app.valuesOf("reading 'rate'")).toBe("zone = undefined");
  });

  test("a focus has the locals and the branches not taken", async () => {
    for (const focus of ["discount", "shop.js"]) {
      const call = (await app.explain("/discount?total=5", { focus }))
        .of("call")
        .find(({ name }) => name === "discount");
      expect(formatVariables(call?.locals ?? [])).toBe("rate = 0, saved = 0");
      expect(call?.notTaken).toEqual([{ line: 43, text: "rate = 0.1;" }]);
    }
    const taken = await app.explain("/discount?total=500", { focus: "discount" });
    expect(taken.of("call").find(({ name }) => name === "discount")?.notTaken).toEqual([]);
  });

  test("a million calls and a storm of exceptions are cut off, and say so", async () => {
    const { of, body } = await app.explain("/loop");
    const adds = of("call").filter(({ name }) => name === "add");
    expect(adds.length + (adds.at(-1)?.cutOff?.calls ?? 0)).toBe(1e6);
    expect(adds.length).toBeLessThanOrEqual(100);
    expect(of("call").find(({ name }) => name === "sumTo")?.result).toBe(Number(body));
    const storm = await app.explain("/storm");
    expect(storm.body).toBe("20000");
    expect(storm.of("span")[0]?.gaps).toContain(
      "Exceptions came so fast that the later ones were not looked at.",
    );
    expect(storm.of("exception").length).toBeWithin(20, 51);
  });

  test("reading runs no getter or trap, and cuts what is long", async () => {
    const { body, of } = await app.explain("/traps");
    const call = of("call").find(({ name }) => name === "inspect");
    expect(body).toBe("0");
    expect(formatVariables(call?.args ?? [])).toBe(
      "getter = {plain: 1, lazy: (getter)}, proxy = {inner: 2}, hidden = Account {#balance: 12}",
    );
    expect(call?.result).toHaveLength(200);
  });

  test("secrets are masked by name, and by value under any other name", async () => {
    const { story, of } = await app.explain("/secret", post({ name: "kim", password: "hunter22" }));
    expect(story).toContain('check(who = "kim", typed = "[redacted]", header = "Bearer [redacted]")');
    expect(JSON.stringify(of("call"))).not.toMatch(/hunter22|sk_live/);
  });

  test("a request to this machine takes the trace along, from fetch and from http", async () => {
    const { lines } = await app.ask("/relay");
    expect(lines).toEqual([
      "GET /relay 200",
      `  GET ${app.url}/discount?total=5 200  server.js:21`,
      "    GET /discount?total=5 200",
      `  GET ${app.url}/ready 200  server.js:23`,
      "    GET /ready 200",
    ]);
  });

  test("eval reaches the server's modules, and survives a throw and an endless loop", async () => {
    const run = (code: string, timeoutMs?: number) =>
      app.instrumentation.evaluate(app.project, { code, timeoutMs });
    const { result } = await run("const shop = require('./shop.js'); (await shop.listItems(4, 0))[0]");
    expect(formatValue(result)).toBe('{price: "10", user: 4}');
    expect((await run("process.env.PAYMENT_API_KEY")).result).toBe("[redacted]");
    await expect(run("missing.field")).rejects.toThrow("ReferenceError: missing is not defined");
    await expect(run("while (true);", 100)).rejects.toThrow(/timed out|no result/);
    expect((await run("(await import('node:path')).basename('a/b')")).result).toBe("b");
  });

  test("the preload stands aside under load, and is back for the next request after it", async () => {
    const flood = async () => {
      for (let count = 0; count < 150; count++) await (await fetch(`${app.url}/ready`)).text();
    };
    const upload = request(`${app.url}/secret`, {
      method: "POST",
      headers: { "content-type": "application/json", "content-length": 2, expect: "100-continue" },
    });
    await once(upload, "continue");
    await until(async () => {
      await Promise.all([flood(), flood(), flood()]);
      return (await app.ask("/ready")).lines.length === 0;
    });
    await once(upload.end("{}"), "response");
    // Async hooks mark each promise. A request that was under way as the load began must not turn them on again.
    const marks = "Object.getOwnPropertySymbols(Promise.resolve()).length";
    expect((await app.instrumentation.evaluate(app.project, { code: marks })).result).toBe(0);
    expect((await app.explain("/discount?total=5")).story).toContain("discount(total = 5) → 0");
    await app.ask("/ship", post({ zone: "B" }));
    expect(await app.valuesOf("reading 'base'")).toBe('zone = {name: "B"}');
  });
});

test("a probe reports, says why it cannot, and follows an edit and a restart", async () => {
  await using app = await instrumented("values-api");
  const { instrumentation, project } = app;
  const place = (id: string, file: string, line: number, expr?: string) =>
    instrumentation.placeProbe(project, { id, file, line, expr });
  const hits = async (path = "/discount?total=200") =>
    (await app.ask(path)).lines.slice(1).map((line) => line.trim());
  const process = await app.serve([NODE, "server.js"]);

  expect(await place("locals", "shop.js", 46)).toMatchObject({ placed: ["api"], reason: undefined });
  await place("throws", "shop.js", 45, "missing.field");
  expect(await hits()).toEqual([
    "shop.js:45 threw ReferenceError: missing is not defined",
    "shop.js:46 total = 200, rate = 0.1, saved = 20",
  ]);
  expect((await place("throws", "shop.js", 45, "1 +")).reason).toContain("not JavaScript");
  expect((await place("throws", "shop.js", 48)).reason).toContain("No statement starts on line 48");
  await expect(place("far", "shop.js", 999)).rejects.toThrow("no line 999");
  await expect(place("gone", "../outside.js", 1)).rejects.toThrow("no file of this project");
  expect((await place("late", "late.js", 1, "value")).reason).toBe("No server has loaded late.js yet.");
  expect(await hits("/late")).toEqual(["late.js:1 value = 21"]);
  await place("hot", "shop.js", 49, "a");
  const hot = await app.ask("/loop");
  expect(hot.of("span")[0]?.gaps?.[0]).toContain("hit so often");
  for (const id of ["throws", "late", "hot"])
    expect(await instrumentation.removeProbe(project, id)).toBe(true);

  app.box.write({ "shop.js": `// Two lines\n// more.\n${readFileSync(join(project, "shop.js"), "utf8")}` });
  await eventually(() => expect(instrumentation.probes(project)).toMatchObject([{ id: "locals", line: 48 }]));
  expect(await hits()).toEqual(["shop.js:46 total = 200, rate = 0.1, saved = 20"]);
  await process.stop(0);
  await app.serve([NODE, "server.js"]);
  expect(await hits()).toEqual(["shop.js:48 total = 200, rate = 0.1, saved = 20"]);
  await instrumentation.removeProbe(project, "locals");
  expect(await hits()).toEqual([]);
});

test("Hono through tsx is told in the lines of its TypeScript", async () => {
  await using app = await instrumented("values-api");
  await app.serve([NODE, "node_modules/tsx/dist/cli.mjs", "hono.ts"]);
  await app.instrumentation.placeProbe(app.project, {
    id: "tax",
    file: "hono.ts",
    line: 9,
    expr: "item.price",
  });
  const { lines } = await app.explain("/tax", post({ price: 4 }));
  expect(lines.slice(2)).toEqual([
    "    log: taxing  hono.ts:15",
    "    withTax(item = {price: 4}, rate = 2) → 8  hono.ts:8",
    "      hono.ts:9 item.price = 4",
  ]);
});
