import { expect, test } from "bun:test";
import { launchChromium } from "../../support/chromium.ts";
import { freePort, NODE } from "../../support/instrumented.ts";
import { djangoPython, PYTHON } from "../../support/python.ts";
import { type McpSession, Sandbox } from "../../support/sandbox.ts";
import { openShop } from "../../support/shops.ts";
import { openSilentApp } from "../../support/silent-bugs.ts";
import { eventually, until } from "../../support/until.ts";
import { CART, replaceIn } from "./support.ts";

const CLEAR = "No errors found.";
const UNRUN = `${CLEAR} Changed and not run since:`;
const says = (agent: McpSession, text: string) =>
  eventually(async () => expect(await agent.text("get_errors")).toBe(text), 15_000);

test("an all-clear names a changed function until its new code has run in the page", async () => {
  await using shop = await openShop("vite-shop", [], (box) => box.write(CART));
  const { box, agent } = shop;
  const browser = (action: string, args: object) =>
    agent.text("browser", { action, timeout: "60s", ...args });
  const open = () =>
    browser("navigate", { url: shop.url }).then(() => browser("wait", { text: "Total 100" }));
  await open();
  await browser("click", { name: "Apply" });
  await agent.text("flow", { action: "save", name: "checkout" });
  await says(agent, CLEAR);

  replaceIn(box, "src/cart.ts", "export function label", "// A comment is no change.\nexport function label");
  replaceIn(box, "src/cart.ts", "total - 10", "total - 20");
  replaceIn(box, "src/cart.ts", '"B"', '"C"');
  replaceIn(box, "src/Cart.tsx", "before tax", "after tax");
  await browser("wait", { text: "after tax" });
  await browser("wait", { text: "in C" });
  const named = `${UNRUN} applyCoupon (src/cart.ts:7), last reached by click button "Apply"; flow "checkout" covers it.`;
  await says(agent, named);
  expect((await agent.json("get_errors", { raw: true })).not_run).toEqual([
    {
      name: "applyCoupon",
      file: "src/cart.ts",
      line: 7,
      reached_by: 'click button "Apply"',
      flow: "checkout",
    },
  ]);
  await browser("click", { name: "Reset" });
  await open();
  expect(await agent.text("get_errors")).toBe(named);
  await agent.text("flow", { action: "run", name: "checkout", timeout: "60s" });
  expect(await agent.text("get_errors")).toBe(CLEAR);

  await agent.text("flow", { action: "delete", name: "checkout" });
  replaceIn(box, "src/Cart.tsx", "setTotal(100)", "setTotal(1 + 99)");
  await says(agent, `${UNRUN} onClick (src/Cart.tsx:10), last reached by click button "Reset".`);
  replaceIn(box, "src/Cart.tsx", "setTotal(1 + 99)", "setTotal(100)");
  await says(agent, CLEAR);

  // What runs as a page leaves cannot be counted, so nothing is claimed of it.
  replaceIn(box, "src/cart.ts", "total - 20", "total - 30");
  await open();
  expect(await agent.text("get_errors")).toContain("applyCoupon");
  await browser("click", { name: "Leave" });
  await says(agent, CLEAR);

  replaceIn(box, "src/cart.ts", "total - 30", "total - 40");
  await using users = await launchChromium();
  await (await users.newPage()).goto(shop.url);
  await eventually(async () =>
    expect(await agent.text("get_errors")).toMatch(/applyCoupon.*user's own tab is not counted/),
  );
});

test("in Next.js it covers the page and the server, and in Vue a component's script", async () => {
  {
    await using app = await openSilentApp("next");
    await app.open();
    await app.click("Price");
    await app.click("Split");
    replaceIn(app.box, "lib/shop.js", "10 * RATES", "11 * RATES");
    replaceIn(app.box, "lib/format.js", "Math.floor", "Math.ceil");
    await eventually(async () => {
      const text = await app.agent.text("get_errors");
      expect(text).toContain('splitBill (lib/format.js:5), last reached by click button "Split".');
      expect(text).toContain('priceOf (lib/shop.js:13), last reached by click button "Price".');
    });
    await eventually(async () => {
      await app.open();
      await app.click("Price");
      await app.click("Split");
      expect(await app.agent.text("get_errors")).toBe(CLEAR);
    });
  }
  await using app = await openSilentApp("vue");
  await app.open();
  await app.click("Greet");
  replaceIn(app.box, "src/App.vue", '"Kim"', '"Sam"');
  await says(app.agent, `${UNRUN} greet (src/App.vue:13), last reached by click button "Greet".`);
  await app.open();
  await app.click("Greet");
  expect(await app.agent.text("get_errors")).toBe(CLEAR);
});

const NODE_SERVER = `function settings() { return { rate: 1 }; }
const { rate } = settings();
function price() { return 10 * rate; }
const server = require("node:http").createServer((request, response) => response.end(request.url === "/price" ? \`\${price()}\` : ""));
server.listen(process.argv[2], "127.0.0.1", () => console.log("http://127.0.0.1:" + process.argv[2]));
`;
const PYTHON_SERVER = `def settings(): return {"rate": 1}
rate = settings()["rate"]
def price(): return 10 * rate
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(str(price()).encode() if self.path == "/price" else b"")
server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
print("http://127.0.0.1:" + sys.argv[1], flush=True)
server.serve_forever()
`;

async function serve(command: string, file: string, text: string, more: object = {}) {
  const box = new Sandbox();
  box.write({ [file]: text, "package.json": "{}" });
  const [agent, port] = [await box.mcp(), freePort()];
  await agent.json("run", { id: "api", raw: true, command, args: [file, `${port}`], ...more });
  const get = async (path: string) => (await until(() => fetch(`http://127.0.0.1:${port}${path}`))).text();
  return { box, agent, get, url: `http://127.0.0.1:${port}`, [Symbol.asyncDispose]: () => box.dispose() };
}

test.each([
  ["server.js", NODE, NODE_SERVER],
  ["server.py", PYTHON, PYTHON_SERVER],
])(
  "%s: old code that runs on does not count, and what runs at a restart does",
  async (file, command, text) => {
    await using app = await serve(command, file, text);
    const { box, agent, get } = app;
    await get("/");
    await agent.text("proc", { action: "restart", process_id: "api" });
    expect(await get("/price")).toBe("10");
    replaceIn(box, file, "10 * rate", "20 * rate");
    const named = `${UNRUN} price (${file}:3), last reached by GET /price.`;
    await says(agent, named);
    expect(await get("/price")).toBe("10");
    replaceIn(box, file, ": 1", ": 2");
    await agent.text("proc", { action: "restart", process_id: "api" });
    await get("/");
    await says(agent, named);
    expect(await get("/price")).toBe("40");
    await says(agent, CLEAR);

    // The server has told of this function already, and must do so again for the flow, in whichever step.
    await agent.text("flow", {
      action: "save",
      name: "price",
      steps: ["/", "/", "/price"].map((url) => ({ action: "navigate", url })),
    });
    await agent.text("proxy", { action: "start", id: "app", target_url: app.url, port: 0 });
    await agent.text("flow", { action: "run", name: "price", timeout: "60s" });
    replaceIn(box, file, "20 * rate", "30 * rate");
    await eventually(async () =>
      expect(await agent.text("get_errors")).toMatch(/price \(.*; flow "price" covers it.$/),
    );
  },
);

const oldPython = djangoPython() ?? "";
const hasMonitoring = Bun.spawnSync([oldPython, "-c", "import sys; sys.monitoring"]).success;

test("nothing is said of a server that has no coverage", async () => {
  const unwatched = hasMonitoring ? { instrument: false } : {};
  await using app = await serve(oldPython, "server.py", PYTHON_SERVER, unwatched);
  await app.get("/price");
  replaceIn(app.box, "server.py", "10 * rate", "20 * rate");
  expect(await app.agent.text("get_errors")).toBe(CLEAR);
});
