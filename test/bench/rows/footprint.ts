import { SERVER_JS } from "../../support/processes.ts";
import { proxyFor } from "../../support/proxied.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { connect, contenders, peerChromium } from "../contenders.ts";
import { hammer, startNginx } from "../load.ts";
import { atMost, median, type Report, verify } from "../measure.ts";
import { cpuMilliseconds, residentMegabytes } from "../usage.ts";

/** Three rounds of the daemon's health checks. */
const IDLE_MS = 30_000;
const SETTLE_MS = 5000;
const REQUESTS = 500_000;

export async function run(): Promise<Report> {
  await using sandbox = new Sandbox();
  await using app = await startNginx(sandbox);
  await using peer = await connect(contenders(peerChromium(sandbox))[1], sandbox);
  const agent = await sandbox.mcp();
  await agent.client.listTools();
  sandbox.write({ "server.js": SERVER_JS });
  const { urls } = await agent.json("run", { id: "dev", raw: true, command: "node", args: ["server.js"] });
  verify(urls.length === 1, "the process did not start");
  const proxy = await proxyFor(agent, app.url);
  verify((await fetch(`${proxy.url}/orders.json`)).ok, "the proxy does not answer");
  const { pid } = await agent.json("daemon", { action: "status" });

  await Bun.sleep(SETTLE_MS);
  const cpuBefore = cpuMilliseconds(pid);
  await Bun.sleep(IDLE_MS);
  const cpuPercent = ((cpuMilliseconds(pid) - cpuBefore) / IDLE_MS) * 100;
  const [idle, peerIdle] = [pid, peer.pid].map(residentMegabytes);

  const samples: { sent: number; megabytes: number }[] = [];
  for (let sent = 0; sent < REQUESTS; ) {
    sent += (await hammer(`http://127.0.0.1:${proxy.port}/orders.json`, 1)).requests;
    samples.push({ sent, megabytes: residentMegabytes(pid) });
  }
  const [early, late] = [REQUESTS / 5, REQUESTS].map((end) =>
    median(
      samples
        .filter(({ sent }) => sent > end - REQUESTS / 10 && sent <= end + REQUESTS / 10)
        .map(({ megabytes }) => megabytes),
    ),
  );

  return {
    title: "The daemon, with a process and a proxy",
    table: [
      ["resident MB", "idle", "at 100,000 requests", "at 500,000"],
      ["agnt", ...[idle, early, late].map(Math.round)],
      ["chrome-devtools-mcp, without its browser", Math.round(peerIdle), "", ""],
    ],
    targets: [
      atMost("idle memory, against chrome-devtools-mcp", idle / peerIdle, 0.5),
      atMost("idle CPU, in percent", cpuPercent, 0.5),
      atMost("memory at 500,000 requests, against 100,000", late / early, 1.1),
    ],
  };
}
