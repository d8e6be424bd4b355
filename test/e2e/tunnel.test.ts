import { afterAll, afterEach, beforeAll, expect, test } from "bun:test";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { answers, isRunning } from "../support/processes.ts";
import { AGNT, FIXTURES, Sandbox } from "../support/sandbox.ts";
import { eventually } from "../support/until.ts";

// The real services cannot be reached from a test, so stand-ins print their output and forward on loopback.
const box = new Sandbox();
box.env.PATH = `${join(FIXTURES, "tunnels")}:${box.env.PATH}`;
const app = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("the shop") });
const edge = () => readFileSync(join(box.project, "edge-url"), "utf8");
const startProxy = () =>
  box.json(["proxy", "start", "--id", "app", "--target-url", app.url.origin, "--port", "0"]);
const proxyStatus = () => box.json(["proxy", "status", "--id", "app"]);
const tunnel = (line: string, env = {}) => box.json(["tunnel", ...line.split(" ")], { env });

async function refusal(line: string, env = {}) {
  const { stdout, stderr, code } = await box.cli(["tunnel", ...line.split(" ")], { env });
  expect(code).not.toBe(0);
  return stdout + stderr;
}

beforeAll(() => {
  mkdirSync(join(box.home, ".cloudflared"));
  writeFileSync(join(box.home, ".cloudflared/config.yml"), "ingress:\n  - service: http_status:404\n");
});
afterEach(() => box.json(["down"]));
afterAll(async () => {
  await app.stop(true);
  await box.dispose();
});

test.each([
  ["cloudflare", "https://seasonal-deck-organisms-sf.trycloudflare.com"],
  ["ngrok", "https://quiet-otter.ngrok-free.app"],
])("through %s, only a visitor with the key reaches the app", async (provider, public_url) => {
  await startProxy();
  const started = await tunnel(`start --provider ${provider}`, { NGROK_AUTHTOKEN: "valid" });
  expect(started).toMatchObject({ id: provider, state: "connected", public_url, proxy_id: "app" });
  expect(await proxyStatus()).toMatchObject({ public_url, url: started.url });

  expect((await fetch(edge())).status).toBe(403);
  const admitted = await fetch(started.url.replace(public_url, edge()), { redirect: "manual" });
  const cookie = admitted.headers.get("set-cookie")?.split(";")[0] ?? "";
  expect(await (await fetch(edge(), { headers: { cookie } })).text()).toBe("the shop");

  expect(await refusal("start --id second")).toContain("already leads to");
  expect((await box.cli(["proc", "restart", `tunnel:${provider}`])).stderr).toContain(
    "belongs to the tunnel tool",
  );
  expect(await tunnel("stop")).toMatchObject({ state: "stopped" });
  expect(await answers(edge())).toBe(false);
  expect((await proxyStatus()).public_url).toBeFalsy();
});

test("a port that is no proxy's needs public", async () => {
  const start = `start --local-port ${app.port} --local-host 127.0.0.1`;
  expect(await refusal(start)).toContain("no access key would guard it");
  await tunnel(`${start} --public`);
  expect(await (await fetch(edge())).text()).toBe("the shop");
});

test("a tunnel that dies says so, and its proxy forgets the URL", async () => {
  await startProxy();
  await tunnel("start");
  process.kill((await box.json(["proc", "status", "tunnel:cloudflare"])).pid, "SIGKILL");
  await eventually(async () => {
    expect(await tunnel("status cloudflare")).toMatchObject({
      state: "failed",
      error: expect.stringContaining("killed by SIGKILL"),
    });
  });
  expect((await proxyStatus()).public_url).toBeFalsy();
  expect(await tunnel("start")).toMatchObject({ state: "connected" });
});

test("a tunnel stops with its proxy", async () => {
  await startProxy();
  await tunnel("start");
  const { pid } = await box.json(["proc", "status", "tunnel:cloudflare"]);
  await box.json(["proxy", "stop", "--id", "app"]);
  await eventually(async () => expect((await tunnel("status cloudflare")).state).toBe("stopped"));
  expect(isRunning(pid)).toBe(false);
});

test("each failure names its cause and its fix", async () => {
  expect(await refusal("start")).toContain("no proxy");
  await startProxy();
  expect(await refusal("start --public")).toContain("Start the proxy with public");
  expect(await refusal(`start --proxy-id app --local-port ${app.port}`)).toContain("Leave local_port");
  expect(await refusal("start --binary-path ./gone")).toContain("does not exist");
  expect(await refusal("start", { PATH: box.root, SHELL: "/bin/false" })).toContain(
    "cloudflared is not installed",
  );
  expect(await refusal("start --provider ngrok")).toContain("ngrok config add-authtoken");

  const offline = JSON.parse(await refusal("start --json", { STAND_IN: "offline" }));
  expect(offline).toMatchObject({
    state: "failed",
    error: expect.stringContaining("failed to request quick Tunnel"),
  });
  expect(offline.public_url).toBeUndefined();
});

test("a token that ngrok echoes is kept nowhere", async () => {
  await startProxy();
  const said = await refusal("start --provider ngrok", { NGROK_AUTHTOKEN: "s3cret" });
  const log = readFileSync((await box.json(["proc", "status", "tunnel:ngrok"])).log_path, "utf8");
  expect(log).toContain("Your authtoken: [masked]");
  expect(said).toContain("ERR_NGROK_105");
  expect(said + log).not.toContain("s3cret");
});

test("on a terminal the URL is also a QR code", async () => {
  await startProxy();
  let shown = "";
  const terminal = {
    cols: 120,
    rows: 60,
    data: (_: unknown, bytes: Uint8Array) => (shown += Buffer.from(bytes)),
  };
  await Bun.spawn([AGNT, "tunnel", "start"], { cwd: box.project, env: box.env, terminal }).exited;
  await eventually(() => expect(shown).toMatch(/trycloudflare\.com.*[▀▄█]{5}/s));
});
