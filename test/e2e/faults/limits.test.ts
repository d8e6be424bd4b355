import { afterAll, expect, test } from "bun:test";
import {
  mkdirSync,
  readdirSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../../support/sandbox.ts";
import { eventually } from "../../support/until.ts";
import { noisePng, pageChannel, startProxy } from "./support.ts";

const MB = 1024 * 1024;
const box = new Sandbox();
const agent = await box.mcp();
afterAll(() => box.dispose());

/** A PNG that claims a size which it does not have. */
function claiming(width: number, height: number) {
  const png = noisePng(4, 1);
  png.writeUInt32BE(width, 16);
  png.writeUInt32BE(height, 20);
  return png.toBase64();
}

/** An old file that takes no room on the disk. */
function oldFile(folder: string, name: string, bytes: number, age: number) {
  mkdirSync(folder, { recursive: true });
  const path = join(folder, name);
  writeFileSync(path, "");
  truncateSync(path, bytes);
  utimesSync(path, 1000 - age, 1000 - age);
}

test("the daemon refuses a request past 64 MB, and one that is no call, and serves the next", async () => {
  const { socket_path: unix } = await box.json(["daemon", "restart"]);
  const post = (body: string) => fetch("http://daemon/tools/proc", { unix, method: "POST", body });
  expect((await post(" ".repeat(64 * MB + 1))).status).toBe(413);
  for (const body of ["{", "[".repeat(MB), '{"args":{}}'])
    expect((await (await post(body)).json()).error).toContain("is not what the daemon expects");
  expect(await agent.json("proc", { action: "list" })).toMatchObject({ count: 0 });
});

test("a page's message is refused past each limit, by name", async () => {
  using page = await pageChannel(await startProxy(box));
  const refusal = async (data: object, type = "panel_message") => (await page.submit({ type, data })).error;
  const picture = (image: string) => ({ attachments: [{ type: "screenshot", image }] });
  const shape = { type: "rectangle", x: 0, y: 0, width: 1, height: 1 };
  expect(await refusal({ message: "x".repeat(10_001) })).toContain("limit of 10000 characters");
  expect(await refusal({ attachments: Array(21).fill({ type: "errors" }) })).toMatch(/attachments.*20/);
  expect(await refusal({ sketch: { elements: Array(2001).fill(shape) } }, "sketch")).toMatch(
    /elements.*2000/,
  );
  expect(await refusal(picture(claiming(9000, 9000)))).toContain("over 64 megapixels");
  expect(await refusal(picture(claiming(4000, 4000)))).toContain("not a whole PNG");
  expect(await refusal(picture("R0lGODlh"))).toContain("not a PNG");
  expect(await box.json(["inbox", "list"])).toMatchObject({ count: 0 });

  expect(
    await refusal({ sketch: { elements: [{ ...shape, text: "x".repeat(MB) }] } }, "sketch"),
  ).toBeUndefined();
  const [{ data }] = (await box.json(["proxylog", "query", "--types", "sketch"])).entries;
  expect([data.sketch, statSync(data.json_path).size > MB]).toEqual([undefined, true]);
  await box.json(["inbox", "read"]);
});

test("a baseline's image is refused by its stated size, before it is decoded", async () => {
  const pages = [{ url: "/", screenshot_data: claiming(60_000, 60_000) }];
  expect(await agent.error("snapshot", { action: "baseline", name: "big", pages })).toContain(
    "40 million pixels",
  );
});

test.each(
  [
    ["package.json", " ".repeat(MB + 1), "over the limit of 1024 KB"],
    ["package.json", "[".repeat(MB), "nested too deeply"],
    [".agnt.kdl", " ".repeat(256 * 1024 + 1), "over the limit of 256 KB"],
  ].map(([name, text, refusal]) => ({ name, text, refusal })),
)("$name is refused when $refusal", async ({ name, text, refusal }) => {
  box.write({ [`${refusal}/${name}`]: text });
  const { code, stderr } = await box.cli(["up"], { cwd: join(box.project, refusal) });
  expect([code, stderr]).toEqual([1, expect.stringContaining(refusal)]);
});

test("a client's config that links to an endless file is not read", async () => {
  const cwd = join(box.project, "linked");
  mkdirSync(cwd);
  symlinkSync("/dev/zero", join(cwd, ".mcp.json"));
  const { code, stderr } = await box.cli(["setup", "claude", "--scope", "project"], { cwd });
  expect([code, stderr]).toEqual([1, expect.stringContaining("no ordinary file")]);
});

test("the oldest captures, and the oldest logs of legacy mode, go past 256 MB", async () => {
  await using own = new Sandbox();
  const folders = [join(own.state, "captures"), join(own.state, "logs/legacy/shop")];
  for (const folder of folders) for (const age of [1, 2, 3]) oldFile(folder, `old-${age}`, 100 * MB, age);
  const legacy = await own.mcp(["--legacy"]);
  const { local_url } = await legacy.json("proxy", {
    action: "start",
    id: "app",
    target_url: "localhost:9",
    port: 0,
  });
  using page = await pageChannel(local_url);
  await page.submit({ type: "sketch", data: { sketch: { elements: [] } } });
  await eventually(() =>
    expect(folders.map((folder) => readdirSync(folder).sort())).toEqual([
      ["old-1", "old-2", expect.stringContaining("sketch")],
      ["old-1", "old-2"],
    ]),
  );
});

test("the daemon's log is capped while it runs", async () => {
  await using own = new Sandbox();
  own.env.AGNT_DEBUG = "1";
  await own.json(["proc", "list"]);
  const log = join(own.state, "logs/daemon.log");
  truncateSync(log, 2 * MB);
  await own.json(["proc", "list"]);
  expect(await Bun.file(log).text()).toMatch(/^\S+ debug: proc list ok.*\n$/);
  expect(statSync(`${log}.1`).size).toBe(2 * MB);
});
