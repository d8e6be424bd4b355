import { ordersTable } from "../../e2e/browser/pages.ts";
import { launchChromium } from "../../support/chromium.ts";
import { SERVER_JS } from "../../support/processes.ts";
import { connected, proxiedApp, proxyFor, serveApp } from "../../support/proxied.ts";
import { type McpSession, Sandbox } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";
import { atMost, interleave, median, type Report, timed, verify } from "../measure.ts";
import { residentMegabytes } from "../usage.ts";

const FACTOR = 10;
const ROUNDS = 5;

interface Stage {
  sandbox: Sandbox;
  agent: McpSession;
  stack: AsyncDisposableStack;
}

/** Makes `count` of something, and gives the calls to time with that many there. */
type Load = (count: number, stage: Stage) => Promise<() => Promise<void>>;

const times = (count: number) => Array.from({ length: count }, (_, at) => at);

const processes: Load = async (count, { sandbox, agent }) => {
  sandbox.write({ "server.js": SERVER_JS });
  for (const at of times(count))
    await agent.json("run", { id: `s${at}`, raw: true, command: "node", args: ["server.js"] });
  return async () => {
    verify((await agent.json("proc", { action: "list" })).count === count, "a process is missing");
    await agent.text("get_errors");
  };
};

const proxies: Load = async (count, { agent, stack }) => {
  const app = stack.use(await serveApp({ "/": "<p>Hello" }));
  for (const _ of times(count)) {
    const { url } = await proxyFor(agent, app.origin);
    for (const at of times(200)) await (await fetch(at === 0 ? `${url}/api/gone` : url)).text();
  }
  return async () => {
    verify((await agent.json("proxy", { action: "list" })).count === count, "a proxy is missing");
    verify((await agent.text("get_errors")).includes(`(${count}x`), "a failed request is missing");
  };
};

const tabs: Load = async (count, { agent, stack }) => {
  const browser = stack.use(await launchChromium());
  const site = stack.use(await proxiedApp(agent, { "/": "<script>cart.total</script>" }));
  for (const _ of times(count)) {
    const page = await browser.newPage();
    await page.goto(site.url);
    await connected(page);
  }
  await until(async () => (await site.errors()).includes(`(${count}x`));
  return async () => {
    verify((await agent.json("currentpage")).count === count, "a tab is missing");
    await site.errors();
  };
};

const elements: Load = async (count, { agent, stack }) => {
  const rows = count / 8;
  const app = stack.use(await serveApp({ "/": ordersTable(rows) }));
  await agent.text("browser", { action: "navigate", url: app.origin });
  return async () => {
    await agent.text("browser", { action: "snapshot" });
    const found = await agent.text("browser", { action: "snapshot", find: `Customer ${rows}` });
    verify(found.includes(String(1000 + rows)), "the last row was not found");
  };
};

const LOADS: [what: string, usual: number, load: Load][] = [
  ["processes: `proc list`, `get_errors`", 5, processes],
  ["proxies: `proxy list`, `get_errors`", 2, proxies],
  ["tabs: `currentpage`, `get_errors`", 5, tabs],
  ["elements: `snapshot`, and `find` of the last row", 5000, elements],
];

async function measure(count: number, load: Load) {
  await using sandbox = new Sandbox();
  await using stack = new AsyncDisposableStack();
  const agent = await sandbox.mcp();
  const { pid } = await agent.json("daemon", { action: "start" });
  const { ms: setUpMs, result: calls } = await timed(() => load(count, { sandbox, agent, stack }));
  const [callMs] = await interleave([calls], 9, async (call) => (await timed(call)).ms);
  return [setUpMs, callMs, residentMegabytes(pid)];
}

/** The median of each figure at each size. The sizes take turns, each time with a new daemon. */
async function measureSizes(counts: number[], load: Load) {
  const samples = counts.map((): number[][] => []);
  for (const _ of times(ROUNDS))
    for (const [at, count] of counts.entries()) samples[at].push(await measure(count, load));
  return samples.map((runs) => runs[0].map((_, figure) => median(runs.map((run) => run[figure]))));
}

export async function run(): Promise<Report> {
  const report: Report = {
    title: "Ten times the usual size",
    table: [["usual → ten times", "ms to set up", "ms for the calls", "daemon's MB"]],
    targets: [],
  };
  for (const [what, usual, load] of LOADS) {
    const [small, large] = await measureSizes([usual, usual * FACTOR], load);
    const figures = small.map((figure, at) =>
      [figure, large[at]].map((value) => value.toFixed(value < 10 ? 1 : 0)).join(" → "),
    );
    report.table.push([`${usual} → ${usual * FACTOR} ${what}`, ...figures]);
    const growth = Math.max(...small.map((figure, at) => large[at] / figure));
    report.targets.push(atMost(`the steepest growth with ${what.split(":")[0]}`, growth, FACTOR));
  }
  return report;
}
