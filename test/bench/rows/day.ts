import { proxyFor } from "../../support/proxied.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";
import { atMost, interleave, type Report, timed, verify } from "../measure.ts";
import { residentMegabytes } from "../usage.ts";

const DAY = { requests: 30_000, failures: 1000, atOnce: 8 };
const QUIET_SECONDS = { pause: 15, rest: 45 };
/** Each failure is two errors: the trace that the server prints, and its 500. */
const SERVER = `const body = JSON.stringify({ rows: "x".repeat(1000) });
const server = require("node:http").createServer(({ url }, response) => {
  if (!url.startsWith("/fail")) return response.writeHead(200, { "content-type": "application/json" }).end(body);
  const error = new TypeError("Cannot read the " + url.slice(6) + " of an order");
  console.error(error.stack);
  response.writeHead(500).end(error.message);
});
server.listen(0, "127.0.0.1", () => console.log("ready at http://localhost:" + server.address().port));`;
const FIELDS = "total price owner state lines notes address carrier coupon weight".split(" ");

async function project(sandbox: Sandbox) {
  const agent = await sandbox.mcp();
  sandbox.write({ "server.js": SERVER });
  const { urls } = await agent.json("run", { id: "dev", raw: true, command: "node", args: ["server.js"] });
  const { url } = await proxyFor(agent, urls[0]);
  const { pid } = await agent.json("daemon", { action: "status" });
  return { agent, url, pid };
}

export async function run(): Promise<Report> {
  await using busyBox = new Sandbox();
  await using emptyBox = new Sandbox();
  const [busy, empty] = [await project(busyBox), await project(emptyBox)];
  const ask = async (path: string) => (await fetch(busy.url + path)).text();
  let sent = 0;
  const client = async () => {
    while (sent < DAY.requests) {
      const nth = sent++;
      const failure = nth / (DAY.requests / DAY.failures);
      await ask(Number.isInteger(failure) ? `/fail/${FIELDS[failure % FIELDS.length]}` : `/orders/${nth}`);
      if (nth % 1000 === 0) await busy.agent.text("get_errors");
    }
  };
  await Promise.all(Array.from({ length: DAY.atOnce }, client));
  const megabytesAfter = (seconds: number) =>
    Bun.sleep(seconds * 1000).then(() => [busy, empty].map(({ pid }) => residentMegabytes(pid)));
  const [paused, rested] = await Promise.all(Object.values(QUIET_SECONDS).map(megabytesAfter));

  const look = async ({ agent }: typeof busy) => {
    const { ms, result } = await timed(() => agent.text("get_errors"));
    verify(result.includes(agent === busy.agent ? "of an order" : "No errors"), `get_errors said: ${result}`);
    return ms;
  };
  const [full, none] = await interleave([busy, empty], 41, look);
  const [afterError] = await interleave([busy], 9, async (_, round) => {
    await ask(`/fail/new-${round}`);
    await Bun.sleep(300);
    const ms = await look(busy);
    await until(async () => (await busy.agent.text("get_errors")).includes(`new-${round}`));
    return ms;
  });

  return {
    title: "A day's work",
    table: [
      ["", "after the day", "in an empty daemon"],
      ["ms for `get_errors`", full.toFixed(1), none.toFixed(1)],
      ["ms for the first one after a new error", afterError.toFixed(1), ""],
      [`the daemon's resident MB, ${QUIET_SECONDS.pause} s later`, ...paused.map(Math.round)],
      [`and ${QUIET_SECONDS.rest} s later`, ...rested.map(Math.round)],
    ],
    targets: [
      atMost("get_errors, against an empty one", full / none, 2),
      atMost(`the daemon's MB after ${QUIET_SECONDS.pause} s`, paused[0], 120),
      atMost(`the daemon's MB after ${QUIET_SECONDS.rest} s`, rested[0], 120),
    ],
  };
}
