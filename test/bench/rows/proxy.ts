import { join } from "node:path";
import { NAVIGATION, proxyFor, SCRIPT_TAG } from "../../support/proxied.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { startBareProxy } from "../bare-proxies.ts";
import { installPeers } from "../contenders.ts";
import { FILES, hammer, startNginx, startServer } from "../load.ts";
import { atLeast, interleave, type Report, verify } from "../measure.ts";

const ROUNDS = 7;
const SECONDS = 2;

export async function run(): Promise<Report> {
  await using sandbox = new Sandbox();
  await using app = await startNginx(sandbox);
  await using nginx = await startNginx(sandbox, app.url);
  const script = join(installPeers(), "../proxies.cjs");
  const startPeer = (name: string) =>
    startServer((port) => ["node", script, name, String(port), app.url], sandbox);
  await using httpProxy = await startPeer("http-proxy");
  await using browserSync = await startPeer("browser-sync");
  await using keptAlive = await startPeer("http-proxy-keep-alive");
  await using bare = await startBareProxy("Bun.serve", app.url, sandbox);
  await using pipe = await startBareProxy("node:http", app.url, sandbox);
  const agent = await sandbox.mcp();
  const own = await proxyFor(agent, app.url);
  const urls = [
    `http://127.0.0.1:${own.port}`,
    nginx.url,
    httpProxy.url,
    browserSync.url,
    keptAlive.url,
    bare.url,
    pipe.url,
  ];

  const read = async (url: string) => (await fetch(`${url}/orders.html`, { headers: NAVIGATION })).text();
  verify(
    (await read(own.url)).replace(SCRIPT_TAG, "!").length === FILES["orders.html"].length + 1,
    "agnt did not inject",
  );
  verify((await read(browserSync.url)).includes("browser-sync-client"), "browser-sync did not inject");

  let sent = 0;
  const rates = (path: string, headers: Record<string, string>) =>
    interleave(urls, ROUNDS, async (url) => {
      const { requests, perSecond } = await hammer(url + path, SECONDS, headers);
      if (url === urls[0]) sent += requests;
      return perSecond;
    });
  const json = await rates("/orders.json", { accept: "application/json" });
  const html = await rates("/orders.html", NAVIGATION);
  const { stats } = await agent.json("proxylog", { proxy_id: own.id, action: "stats" });
  verify(stats.total_entries >= sent, "agnt did not log every request");

  return {
    title: "Proxy throughput",
    table: [
      [
        "requests/s",
        "agnt",
        "nginx",
        "http-proxy",
        "browser-sync",
        "http-proxy with a keep-alive agent",
        "a bare Bun.serve",
        "a bare node:http in Bun",
      ],
      ["1 KB JSON", ...json.map(Math.round)],
      ["50 KB HTML", ...html.map(Math.round)],
    ],
    targets: [
      atLeast("JSON, against nginx", json[0] / json[1], 0.62),
      atLeast("JSON, against http-proxy", json[0] / json[2], 3),
      atLeast("JSON, against http-proxy with a keep-alive agent", json[0] / json[4], 3),
      atLeast("HTML, against nginx", html[0] / html[1], 0.4),
      atLeast("HTML, against browser-sync", html[0] / html[3], 4),
    ],
  };
}
