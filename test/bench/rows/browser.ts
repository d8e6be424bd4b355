import { countTokens } from "gpt-tokenizer";
import { ordersTable } from "../../e2e/browser/pages.ts";
import { Site } from "../../e2e/browser/support.ts";
import { launchChromium } from "../../support/chromium.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";
import { bareBrowser } from "../bare-browser.ts";
import { connect, contenders, peerChromium } from "../contenders.ts";
import { atMost, interleave, type Report, timed } from "../measure.ts";

const ROUNDS = 15;
const FRAME_MS = 1000 / 60;
const FORM = `<h1>Newsletter</h1><label>Email <input id="email"></label><label><input type="checkbox"> Weekly</label>
  <button onclick="fetch('/got', { method: 'POST', body: 'join' }).then((r) => r.text()).then((n) => out.textContent = 'Member ' + n)">Join</button>
  <p id="out"></p>`;
const FIELDS = "Name Company Street City Region Postcode Country Phone Email Note".split(" ");
const LONG_FORM = `<form onsubmit="fetch('/got', { method: 'POST', body: new URLSearchParams(new FormData(this)) }); return false">
  ${FIELDS.map((name) => `<p><label>${name} <input name="${name}"></label>`).join("")}<button>Send</button></form>`;

type Tool = Awaited<ReturnType<typeof connect>>;
type Operation = (tool: Tool, round: number) => Promise<{ ms: number; result: { text: string } }>;

function check(holds: unknown, tool: Tool, what: string) {
  if (!holds) throw new Error(`${tool.name}: ${what}`);
}

export async function run(): Promise<Report> {
  await using sandbox = new Sandbox();
  await using stack = new AsyncDisposableStack();
  const site = stack.adopt(new Site(), (own) => own.stop());
  const tools: Tool[] = [];
  for (const contender of contenders(peerChromium(sandbox)))
    tools.push(stack.use(await connect(contender, sandbox)));

  const page = await stack.use(await launchChromium()).newPage();
  let bare: Awaited<ReturnType<typeof bareBrowser>>;

  const openInAll = async (html: string) => {
    await page.goto(site.page(html));
    bare = await bareBrowser(page);
    for (const tool of tools) await tool.call(tool.navigate(site.page(html)));
  };
  const refTo = async (tool: Tool, pattern: RegExp) => {
    const { text } = await tool.call(tool.snapshot());
    return (
      text
        .split("\n")
        .find((line) => pattern.test(line))
        ?.match(tool.ref)?.[1] ?? text
    );
  };
  const snapshotShowing =
    (sign: string): Operation =>
    async (tool) => {
      const taken = await timed(() => tool.call(tool.snapshot()));
      check(taken.result.text.includes(sign), tool, `the snapshot lacks ${sign}`);
      return taken;
    };
  const table: Report["table"] = [
    ["ms / tokens", ...tools.map(({ name }) => name), "bare CDP", "a plain call"],
  ];
  const plainCall = () => tools[0].call(["proxy", { action: "list" }]);
  const measure = async (
    label: string,
    operation: Operation,
    least?: (round: number) => Promise<void>,
    rounds = ROUNDS,
  ) => {
    const tokens = new Map<Tool, number>();
    // Peers stand on both sides of the plain call, so that it finds agnt's processes as cold as the operation does.
    const turns = least ? [...tools.slice(0, 2), plainCall, ...tools.slice(2), least] : tools;
    const all = await interleave(turns, rounds, async (tool, round) => {
      // All browsers draw on one beat. Without this, each tool would always start at the same point of a frame.
      await Bun.sleep((round * FRAME_MS) / rounds);
      if (typeof tool === "function") return (await timed(() => tool(round))).ms;
      const { ms, result } = await operation(tool, round);
      tokens.set(tool, countTokens(result.text));
      return ms;
    });
    const medianOf = (turn: unknown) => all[turns.indexOf(turn as Tool)];
    const [ms, floor, hop] = [tools.map(medianOf), medianOf(least), medianOf(plainCall)];
    table.push([
      label,
      ...tools.map((tool, at) => `${Math.round(ms[at])} / ${tokens.get(tool)}`),
      ...(least ? [Math.round(floor), hop.toFixed(1)] : ["", ""]),
    ]);
    return { ms, floor, hop, tokens: tokens.get(tools[0]) ?? Infinity };
  };

  await openInAll(FORM);
  await measure("snapshot of a small form", snapshotShowing("Weekly"));
  const click = await measure(
    "click that sends a request",
    async (tool) => {
      const [ref, before] = [await refTo(tool, /button "Join"/), site.received.length];
      const clicked = await timed(() => tool.call(tool.click(ref)));
      await until(() => site.received.length === before + 1, 5000);
      check(
        tool !== tools[0] || clicked.result.text.includes(`Member ${before + 1}`),
        tool,
        "the reply lacks the effect",
      );
      return clicked;
    },
    () =>
      bare.click(
        "button",
        "new Promise((seen) => new MutationObserver(seen).observe(out, { childList: true }))",
      ),
  );
  const fill = await measure(
    "fill",
    async (tool, round) => {
      const [ref, text] = [await refTo(tool, /textbox "Email/), `kim${round}@example.test`];
      const filled = await timed(() => tool.call(tool.fill(ref, text)));
      check(
        (await tool.call(tool.evaluate("email.value"))).text.includes(text),
        tool,
        "the field was not filled",
      );
      return filled;
    },
    (round) => bare.fill("#email", `kim${round}@example.test`),
    // The wait for a frame varies by more than the margin to the target.
    4 * ROUNDS + 1,
  );
  await measure("screenshot", async (tool) => {
    const taken = await timed(() => tool.call(tool.screenshot()));
    check(taken.result.hasImage, tool, "no image came");
    return taken;
  });
  await measure("evaluate", async (tool, round) => {
    const evaluated = await timed(() => tool.call(tool.evaluate(`${round} + 7000`)));
    check(evaluated.result.text.includes(String(round + 7000)), tool, "the value is wrong");
    return evaluated;
  });
  await openInAll(LONG_FORM);
  const form = await measure(
    "ten fields filled and sent",
    async (tool, round) => {
      const fields: [string, string][] = [];
      for (const name of FIELDS)
        fields.push([await refTo(tool, new RegExp(`textbox "${name}`)), `${name}-of-round-${round}`]);
      const [calls, before] = [
        tool.sendForm(fields, await refTo(tool, /button "Send"/)),
        site.received.length,
      ];
      const sent = await timed(async () => {
        let text = "";
        for (const call of calls) text += (await tool.call(call)).text;
        return { text };
      });
      await until(() => site.received.length > before, 5000);
      check(
        fields.every(([, text]) => site.received.at(-1)?.includes(text)),
        tool,
        "the form did not arrive whole",
      );
      return sent;
    },
    async (round) => {
      for (const name of FIELDS) await bare.fill(`[name=${name}]`, `${name}-of-round-${round}`);
      const before = site.received.length;
      await bare.click("button", "new Promise((seen) => addEventListener('submit', seen))");
      await until(() => site.received.length > before, 5000);
    },
    7,
  );
  const calls = tools.map(
    (tool) =>
      tool.sendForm(
        FIELDS.map((name) => [name, ""]),
        "",
      ).length,
  );
  table.push(["calls for that form", ...calls, "", ""]);
  await openInAll(ordersTable(625));
  const large = await measure("snapshot of a 625-row table", snapshotShowing("Customer 3"), () =>
    bare.snapshot(),
  );
  const found = await timed(() => tools[0].call(["browser", { action: "snapshot", find: "Customer 600" }]));

  /** Against the peer at `at`, or else the fastest. */
  const against = (what: string, { ms, floor, hop }: typeof click, target: number, at?: number) => {
    const peer = at ? ms[at] : Math.min(...ms.slice(1));
    const { claim, met } = atMost(what, ms[0] / peer, target);
    const [bare, called] = [floor, floor + hop].map((least) => (least / peer).toFixed(2));
    return { claim: `${claim}; bare CDP has ${bare}, or ${called} with a plain call`, met };
  };
  return {
    title: "Browser control",
    table,
    targets: [
      atMost("a click with its effects, against chrome-devtools-mcp's", click.ms[0] / click.ms[1], 0.5),
      against("a click with its effects, against agent-browser's bare click", click, 1.2, 3),
      against("fill, against agent-browser's", fill, 1.2, 3),
      atMost("calls for the form", calls[0], 1),
      against("the form's time, against the fastest peer's", form, 0.5),
      against("the table's snapshot, against the fastest peer's", large, 0.05),
      { claim: `it has ${large.tokens} tokens (at most 4,000)`, met: large.tokens <= 4000 },
      {
        claim: `row 600 is one more call away, of ${Math.round(found.ms)} ms`,
        met: /1600.*\n.*\n.*button "Edit"/.test(found.result.text),
      },
    ],
  };
}
