import { readFileSync } from "node:fs";
import { join } from "node:path";
import { launchChromium } from "../../support/chromium.ts";
import { connected, proxiedApp } from "../../support/proxied.ts";
import { FIXTURES, Sandbox } from "../../support/sandbox.ts";
import { atMost, interleave, type Report, verify } from "../measure.ts";

const BOOTSTRAP = join(FIXTURES, "bootstrap-page");
const LARGE_ELEMENTS = 10_000;

/** Each audit, and the milliseconds that it may take on an ordinary page where a time is stated. */
const AUDITS: [call: string, statedMs?: number][] = [
  ['auditAccessibility({mode: "basic"})', 50],
  ['auditAccessibility({mode: "fast"})', 100],
  ["auditAccessibility()", 300],
  ['auditAccessibility({mode: "comprehensive"})', 2000],
  ["auditPageQuality()"],
  ["diagnoseLayout()"],
  ["checkTextFragility()"],
  ["checkResponsiveRisk()"],
];

const GROW = `const main = document.querySelector("main"), content = main.innerHTML;
  while (document.querySelectorAll("*").length < ${LARGE_ELEMENTS}) main.insertAdjacentHTML("beforeend", content);`;

export async function run(): Promise<Report> {
  await using sandbox = new Sandbox();
  await using browser = await launchChromium();
  await using site = await proxiedApp(await sandbox.mcp(), ({ url = "/" }, response) => {
    const file = join(BOOTSTRAP, url === "/" ? "index.html" : url);
    if (Bun.file(file).size === 0) response.writeHead(404).end();
    else response.writeHead(200, { "content-type": Bun.file(file).type }).end(readFileSync(file));
  });
  const page = await browser.newPage();
  await page.goto(site.url);
  await connected(page);

  const measure = (rounds: number, withAxe: boolean) =>
    interleave(AUDITS, rounds, async ([call]) => {
      const timing = `(async () => { const started = performance.now(), result = await __devtool.${call};
        return { ms: performance.now() - started, axeMs: result.stats?.axeMs ?? 0, error: result.error } })()`;
      const { ms, axeMs, error } = (await page.evaluate(timing)) as {
        ms: number;
        axeMs: number;
        error?: string;
      };
      verify(!error, `${call} failed: ${error}`);
      return withAxe ? ms : ms - axeMs;
    });
  const ordinary = await measure(7, true);
  await page.evaluate(GROW);
  const large = await measure(1, false);

  return {
    title: "Audits",
    table: [
      ["ms", "a Bootstrap page", "10,000 elements, without axe's own time"],
      ...AUDITS.map(([call], at) => [`\`${call}\``, Math.round(ordinary[at]), Math.round(large[at])]),
    ],
    targets: [
      ...AUDITS.flatMap(([call, statedMs], at) =>
        statedMs ? atMost(`${call}, in ms`, ordinary[at], statedMs) : [],
      ),
      atMost("the slowest on 10,000 elements, in seconds", Math.max(...large) / 1000, 3),
    ],
  };
}
