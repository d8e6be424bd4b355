import { Site } from "../../e2e/browser/support.ts";
import { SERVER_JS } from "../../support/processes.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { type Contender, connect, contenders, peerChromium } from "../contenders.ts";
import { atMost, interleave, type Report, timed, verify } from "../measure.ts";

/** The least that a model takes to read one reply and make the next call. */
const THINKING_MS = 1000;
const PAGE = "<h1>Welcome</h1>";

export async function run(): Promise<Report> {
  await using shared = new Sandbox();
  await using stack = new AsyncDisposableStack();
  const site = stack.adopt(new Site(), (own) => own.stop());
  const [agnt, ...peers] = contenders(peerChromium(shared));
  const fresh = { ...agnt, name: "agnt, in a new project" };

  const firstPage = async (contender: Contender) => {
    await using own = contender === fresh ? new Sandbox() : undefined;
    const sandbox = own ?? shared;
    sandbox.write({ "server.js": SERVER_JS, "index.html": PAGE });
    await using tool = await connect(contender, sandbox);
    const isAgnt = !peers.includes(contender);
    if (isAgnt) await tool.call(["run", { id: "dev", raw: true, command: "node", args: ["server.js"] }]);
    await Bun.sleep(THINKING_MS);
    const { ms } = await timed(() => tool.call(tool.navigate(site.page(PAGE))));
    verify((await tool.call(tool.snapshot())).text.includes("Welcome"), `${tool.name} did not open the page`);
    if (isAgnt) await sandbox.cli(["daemon", "stop"]);
    return ms;
  };
  const all = [agnt, fresh, ...peers];
  const ms = await interleave(all, 5, firstPage);
  const fastest = Math.min(...ms.slice(2));
  return {
    title: "The first page",
    table: [
      ["", ...all.map(({ name }) => name)],
      ["ms for the first `navigate`", ...ms.map(Math.round)],
    ],
    targets: [
      atMost("in a project that has used the browser before, against the fastest peer", ms[0] / fastest, 0.6),
      atMost("in a new project, against the fastest peer", ms[1] / fastest, 0.6),
    ],
  };
}
