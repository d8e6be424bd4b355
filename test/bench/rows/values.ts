import { instrumented } from "../../support/instrumented.ts";
import { installPrograms, onPath } from "../../support/programs.ts";
import { openShop } from "../../support/shops.ts";
import { openSilentApp } from "../../support/silent-bugs.ts";
import { hammer } from "../load.ts";
import { atLeast, atMost, interleave, median, type Report, timed, verify } from "../measure.ts";
import { SERVERS } from "../servers.ts";
import { viteApp } from "../vite-app.ts";

type App = Awaited<ReturnType<typeof instrumented>>;
type Row = { what: string; figures: number[]; target: Report["targets"][number] };

const added = (what: string, figures: number[], limit: number): Row => ({
  what,
  figures,
  target: atMost(`${what}, added`, figures[0] - figures[1], limit),
});

type Serve = (
  id: string,
  instrument: boolean,
) => Promise<{ process: Awaited<ReturnType<App["serve"]>>; url: string }>;

/**
 * Two starts of one server differ by more than the limit, and so do two moments of the machine. So the figures are
 * those of the round with the median ratio, over several starts. `control` is that ratio for two plain servers.
 */
async function throughput(serve: Serve, headers: Record<string, string>) {
  const rounds: number[][] = [];
  for (let start = 0; start < 9; start++) {
    const servers = [
      await serve("watched", true),
      await serve("plain", false),
      await serve("control", false),
    ];
    const rates: number[][] = [];
    await interleave(servers, 5, async (server, round) => {
      const { perSecond } = await hammer(`${server.url}/discount?total=5`, 2, headers);
      rates[round] ??= [];
      rates[round][servers.indexOf(server)] = perSecond;
      return perSecond;
    });
    rounds.push(...rates.slice(-5));
    for (const { process } of servers) await process.stop(0);
  }
  const kept = median(rounds.map(([watched, plain]) => watched / plain));
  return {
    rates: rounds.find(([watched, plain]) => watched / plain === kept)?.slice(0, 2) ?? [],
    control: median(rounds.map(([, plain, control]) => control / plain)),
  };
}

async function measureServer(name: string, app: App, command: () => string[]): Promise<Row[]> {
  const serve = async (id: string, instrument: boolean) => {
    const process = await app.serve(command(), { id, instrument });
    return { process, url: app.url };
  };
  const starts = await interleave([true, false], 21, async (instrument) => {
    const { ms, result } = await timed(async () => {
      const process = await app.start(command(), { id: "timed", instrument });
      // `until` backs off, which would hide a difference of 50 ms.
      while (process.active && process.urls.length === 0) await Bun.sleep(2);
      verify(process.active, `${name} did not start.`);
      return process;
    });
    await result.stop(0);
    return ms;
  });
  const { rates, control } = await throughput(serve, name === "Django" ? { connection: "close" } : {});
  const [plain, watched] = [await serve("plain", false), await serve("watched", true)];

  const explained = async (path: string) => {
    const recording = await app.instrumentation.record(app.project);
    const { ms } = await timed(async () => (await fetch(watched.url + path)).text());
    await recording.end();
    return ms;
  };
  const usual = async (path: string) => (await timed(async () => (await fetch(plain.url + path)).text())).ms;
  const cutOff = (path: string) => interleave([explained, usual], 5, (ask) => ask(path));
  const [loop, storm] = [await cutOff("/loop"), await cutOff("/storm")];

  return [
    {
      what: `${name}: requests a second`,
      figures: rates,
      target: atLeast(
        `${name}: throughput kept, where a second plain server has ${control.toFixed(2)}`,
        rates[0] / rates[1],
        0.95,
      ),
    },
    added(`${name}: ms until it announces its URL`, starts, 50),
    added(`${name}: ms for a million calls`, loop, 1000),
    added(`${name}: ms for a storm of exceptions`, storm, 1000),
  ];
}

/** Each click comes after a fresh load, so that the explained one finds nothing prepared. */
function clicks(open: () => Promise<unknown>, click: (explain: boolean) => Promise<string>, story: string) {
  return interleave([true, false], 7, async (explain) => {
    await open();
    const { ms, result } = await timed(() => click(explain));
    verify(result.includes(story) === explain, `The reply is not as asked:\n${result}`);
    return ms;
  });
}

async function clicksInVite() {
  const files = viteApp();
  await using shop = await openShop("vite-shop", [], (box) =>
    box.write({
      ...files,
      "index.html": `<button>Add</button>${files["index.html"]}`,
      "main.jsx": `${files["main.jsx"]}
        function add(a, b) { return a + b; }
        document.querySelector("button").onclick = ({ target }) => target.after(add(1, 2));`,
    }),
  );
  const browser = (action: string, args: object) =>
    shop.agent.text("browser", { action, timeout: "60s", ...args });
  return await clicks(
    () => browser("navigate", { url: shop.url }).then(() => browser("wait", { text: "Part 499" })),
    (explain) => browser("click", { name: "Add", explain }),
    "add(a = 1",
  );
}

async function clicksInNext() {
  await using app = await openSilentApp("next");
  await fetch(`${app.target}/api/price`);
  return await clicks(app.open, (explain) => app.click("Price", { explain }), "priceOf(");
}

export async function run(): Promise<Report> {
  installPrograms({ wrk: onPath("wrk") });
  const rows: Row[] = [];
  for (const [name, { fixture, command }] of Object.entries(SERVERS)) {
    await using app = await instrumented(fixture);
    rows.push(...(await measureServer(name, app, command)));
  }
  rows.push(added("Vite, 500 modules: ms for a click", await clicksInVite(), 500));
  rows.push(added("Next.js: ms for a click", await clicksInNext(), 1500));
  return {
    title: "Seeing the values",
    table: [
      ["What", "With", "Without"],
      ...rows.map(({ what, figures }) => [what, ...figures.map(Math.round)]),
    ],
    targets: rows.map(({ target }) => target),
  };
}
