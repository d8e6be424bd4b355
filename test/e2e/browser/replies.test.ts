import { describe, expect, test } from "bun:test";
import { countTokens } from "gpt-tokenizer";
import { eventually, until } from "../../support/until.ts";
import { KINDS, useShop } from "./tab-kinds.ts";

const GO = "<button id=go>Go</button>";
const NOTHING = "Nothing happened: no request, log, error, timer, navigation or change to the page.";

interface Case {
  html?: string;
  /** One line each, so that a line's number is its place. */
  script?: string[];
  files?: Record<string, string>;
  /** What follows `Clicked button "Go"`. */
  reply: (string | RegExp)[];
}

const CASES: Record<string, Case> = {
  "a request, what the server printed, a log and a change, in order of time": {
    script: [
      "go.onclick = async () => {",
      `  const { id } = await (await fetch('/api/orders?print=stock+is+low', { method: 'POST' })).json();`,
      "  console.log('saved', { id });",
      "  out.textContent = 'Saved';",
      "};",
    ],
    reply: [
      "POST /api/orders?print=stock+is+low 201",
      "server: stock is low",
      "log: saved {id: 7}  app.js:3",
      '+ text "Saved"',
    ],
  },
  "a request to another origin by XHR, and no picture": {
    script: [
      "go.onclick = () => {",
      "  new Image().src = 'ELSEWHERE/missing.png';",
      "  const xhr = new XMLHttpRequest(); xhr.open('GET', 'ELSEWHERE/api/rates');",
      "  xhr.onload = () => console.info(xhr.status); xhr.send();",
      "};",
    ],
    reply: ["GET ELSEWHERE/api/rates 200", "info: 200  app.js:4"],
  },
  "a stylesheet of the app's that is missing": {
    script: [
      "go.onclick = () => document.head.append(Object.assign(document.createElement('link'), { rel: 'stylesheet', href: 'dark.css' }));",
    ],
    reply: ["GET dark.css 404", "[proxy:http] 404 Not Found: GET dark.css"],
  },
  "every level, with values expanded, and an Error's own line": {
    script: [
      "const error = new Error('late');",
      "go.onclick = () => {",
      "  console.debug('%s has %d', 'cart', 2, [{ a: { b: new Set([1]) } }], new Map([['k', null]]));",
      "  console.warn('retrying', error, { get total() {} });",
      "};",
    ],
    reply: [
      "debug: cart has 2 [{a: {b: Set [1]}}] Map {k: null}  app.js:3",
      "warn: retrying Error: late {total: (getter)} (made at app.js:1)  app.js:4",
    ],
  },
  "repeats, folded": {
    script: [
      "go.onclick = () => {",
      "  for (let n = 0; n < 5; n++) console.log('tick');",
      "  for (let n = 0; n < 4; n++) fetch('/api/item/' + n);",
      "};",
    ],
    reply: ["log: tick  app.js:2 ×5", "GET /api/item/* 200 ×4"],
  },
  "a 500 with its traceback and what the page made of it": {
    script: [
      "go.onclick = async () => {",
      "  const body = await (await fetch('/api/broken')).json();",
      "  throw new Error(body.error);",
      "};",
    ],
    reply: [
      "GET /api/broken 500",
      "[process:dev] RangeError: the stock is negative",
      /^ {2}→ server\.js:\d+$/,
      /^ {4}console\.error/,
      '  then [proxy:http] 500 Internal Server Error: GET /api/broken → "cannot save" at app.js:2',
      "  then [browser:js] Error: cannot save at app.js:3",
      '    with body = {error: "cannot save"}',
    ],
  },
  "an error's causes": {
    script: [
      "const root = new TypeError('no card');",
      "const middle = new Error('charge failed', { cause: root });",
      "go.onclick = () => { throw new Error('Checkout failed', { cause: middle }); };",
    ],
    reply: [
      "[browser:js] Error: Checkout failed",
      "  → app.js:3",
      /^ {4}go\.onclick/,
      "  with middle = Error: charge failed",
      "  cause: Error: charge failed at app.js:2",
      "  cause: TypeError: no card at app.js:1",
    ],
  },
  "a worker's error": {
    script: ["const worker = new Worker('sum.js');", "go.onclick = () => worker.postMessage(1);"],
    files: { "sum.js": "onmessage = () => {\n  throw new RangeError('no numbers');\n};" },
    reply: ["[browser:js] RangeError: no numbers", "  → sum.js:2", "    throw new RangeError('no numbers');"],
  },
  "a socket's message and its answer": {
    script: [
      "const socket = new WebSocket(location.origin.replace('http', 'ws') + '/chat');",
      "const open = new Promise((resolve) => (socket.onopen = resolve));",
      "socket.onmessage = ({ data }) => console.log(data);",
      "go.onclick = () => open.then(() => socket.send('hello'));",
    ],
    reply: ["WebSocket /chat sent: hello", "WebSocket /chat received: HELLO", "log: HELLO  app.js:3"],
  },
  "work that timers put off": {
    script: [
      "go.onclick = () => setTimeout(() => fetch('/api/later').then(() => setTimeout(() => (out.textContent = 'Done'), 300)), 700);",
    ],
    reply: ["GET /api/later 200", '+ text "Done"'],
  },
  "a later timer, but none that was cleared": {
    script: [
      "go.onclick = () => {",
      "  clearTimeout(setTimeout(() => {}, 2000));",
      "  setTimeout(() => {}, 30000);",
      "};",
    ],
    reply: ["Pending: a timer of 30s, set at app.js:3"],
  },
  "a button without a listener": { reply: [`${NOTHING} It has no listener.`] },
  "a handler that does nothing": {
    script: [
      "function save(event) {",
      "  if (event.shiftKey) out.textContent = 'Saved';",
      "}",
      "go.addEventListener('click', save);",
    ],
    reply: [`${NOTHING} Its handler is at app.js:1.`],
  },
  "a listener that was removed, and one further out": {
    html: `<ul id=list><li>${GO}</ul>`,
    script: [
      "const old = () => {}; go.addEventListener('click', old); go.removeEventListener('click', old);",
      "list.onclick = (event) => event.target.closest('.row');",
    ],
    reply: [`${NOTHING} It has no listener of its own; the <ul> around it has one at app.js:2.`],
  },
  "a form's handler that only cancels it": {
    html: `<form id=form>${GO}</form>`,
    script: ["form.addEventListener('submit', (event) => event.preventDefault());"],
    reply: [`${NOTHING} Its form's handler is at app.js:1.`],
  },
  "a change of class, which is not nothing": {
    script: ["go.onclick = () => document.body.classList.add('dark');"],
    reply: ['No text changed, but class of <body> is "dark".'],
  },
  "a write to storage, which is not nothing either": {
    script: ["go.onclick = () => localStorage.setItem('seen', '1');"],
    reply: ["No text changed, but the page called storage.setItem."],
  },
  "a script that is loaded": {
    script: ["go.onclick = () => import('./more.js');"],
    files: { "more.js": "" },
    reply: ["No text changed, but the page loaded more.js."],
  },
  "a message to a worker that gives no answer": {
    script: ["const worker = new Worker('mute.js'); go.onclick = () => worker.postMessage(1);"],
    files: { "mute.js": "" },
    reply: ["No text changed, but the page called worker.postMessage."],
  },
  "a worker's start": {
    script: ["go.onclick = () => { new Worker('mute.js'); };"],
    files: { "mute.js": "" },
    reply: [/^No text changed, but .*the page called Worker\.$/],
  },
  "a shared worker's start, without waiting for its script": {
    script: ["go.onclick = () => { new SharedWorker('mute.js'); };"],
    files: { "mute.js": "" },
    reply: [/^No text changed, but .*the page called SharedWorker\.$/],
  },
  "a form that the browser blocks": {
    html: `<form><label>Email <input id=email></label><input name=code hidden id=code>${GO}</form>`,
    script: ["email.setCustomValidity('Give an address'); code.setCustomValidity('Give a code');"],
    reply: [
      'The browser blocked the form at textbox "Email": Give an address',
      'The browser blocked the form at the hidden field "code": Give a code',
    ],
  },
  "a sign-in that fails": {
    html: `<form method=post action="/api/login?to=FOLDER/again.html">${GO}</form>`,
    files: {
      "again.html":
        '<!doctype html><link rel=icon href="data:,"><title>Sign in</title><h1>Sign in</h1><ul class="errorlist"><li>Wrong password</ul>',
    },
    reply: ["POST /api/login?to=again.html 303", 'Page: again.html "Sign in"', 'alert: "Wrong password"'],
  },
  "a sign-in that fails in plain words, and no badge in the error colour": {
    html: `<form method=post action="/api/login?to=FOLDER/again.html">${GO}</form>`,
    files: {
      "again.html":
        '<!doctype html><link rel=icon href="data:,"><title>Sign in</title><b class=badge-colorError>2</b>' +
        "<p>They didn't match. Please try again.</p><form><input><p>If no mail comes, try again.</p></form>",
    },
    reply: [
      "POST /api/login?to=again.html 303",
      'Page: again.html "Sign in"',
      'alert: "They didn\'t match. Please try again."',
    ],
  },
  "a ripple and its styles are nothing": {
    script: [
      "go.onmousedown = () => { document.head.append(document.createElement('style')); go.innerHTML += '<i class=TouchRipple></i>'; };",
    ],
    reply: [/^Nothing happened/],
  },
  "nothing of what goes on in the background": {
    script: [
      "const poll = async () => { await fetch('/api/poll'); console.error('poll failed', { code: 7 }); throw new Error('gone'); };",
      "setInterval(poll, 40); setInterval(() => console.log('tick'), 10);",
      "const frame = () => { console.debug('frame'); requestAnimationFrame(frame); }; frame();",
      "const ready = poll().catch(() => new Promise((resolve) => addEventListener('unhandledrejection', resolve)));",
      "go.onclick = () => setTimeout(() => (out.textContent = 'Done'), 400); ready.then(() => (go.disabled = false));",
    ],
    html: "<button id=go disabled>Go</button>",
    reply: ['+ text "Done"'],
  },
  "no secret, but that one is empty": {
    script: [
      "go.onclick = () => {",
      "  console.log({ credentials: { user: 'kim' }, tokens: ['a1'], password: '' }, JSON.stringify({ variables: '{\"apiKeys\":\"a1\"}' }));",
      "  console.error('failed', { password: 'hunter2' });",
      "};",
    ],
    reply: [
      String.raw`log: {credentials: [redacted], tokens: [redacted], password: ""} {"variables":"{\"apiKeys\":\"[redacted]\"}"}  app.js:2`,
      '[browser:js] console.error: failed {"password":"[redacted]"}',
      "  → app.js:3",
      /^ {4}console\.error/,
    ],
  },
};

const THROWS = "go.onclick = () => { throw new Error('no cart'); };";
const mapOf = (source: string) =>
  JSON.stringify({ version: 3, sources: [source], names: [], mappings: "AAEA" });
const SOURCE = `// cart\n\n${THROWS}`;
for (const [name, files, script] of [
  ["a map that a header names", { "app.js.by-header.map": mapOf("cart.ts") }, THROWS],
  [
    "a map whose comment follows code",
    { "app.map": mapOf("cart.ts") },
    `${THROWS}//# sourceMappingURL=app.map`,
  ],
] as const) {
  CASES[`the true line, through ${name}`] = {
    script: [script],
    files: { ...files, "cart.ts": SOURCE },
    reply: ["[browser:js] Error: no cart", "  → cart.ts:3", `    ${THROWS}`],
  };
}

describe.each([...KINDS])("in %s", (kind) => {
  const shop = useShop(kind);
  const go = (args = {}) => shop.do("click", { name: "Go", timeout: "20s", ...args });

  test.each(Object.entries(CASES))(
    "a reply tells %s",
    async (_, { html = GO, script = [], files, reply }) => {
      await shop.open(html, script.join("\n"), files);
      // Only a debugger can read an error's variables.
      const lines = reply
        .filter((line) => !shop.user || !/^ +with /.test(`${line}`))
        .map((line) => (typeof line === "string" ? line : expect.stringMatching(line)));
      expect((await go()).split("\n")).toEqual(['Clicked button "Go"', ...lines]);
    },
  );

  test("a reply stays within 250 tokens, keeps the error and the warning, and counts the rest", async () => {
    await shop.open(
      GO,
      `go.onclick = async () => {
        for (let n = 0; n < 300; n++) console.log("row", { n, name: "Order " + n });
        console.warn("low stock");
        await Promise.all([..."abcdefghijklmnopqrst"].map((name) => fetch("/api/" + name)));
        throw new Error("at last");
      };`,
    );
    const reply = await go();
    expect(countTokens(reply)).toBeLessThanOrEqual(250);
    for (const part of ["warn: low stock", "Error: at last"]) expect(reply).toContain(part);
    const shownAndCounted = (line: RegExp, noun: string) =>
      (reply.match(line)?.length ?? 0) + Number(new RegExp(`(\\d+) more ${noun}`).exec(reply)?.[1]);
    expect([shownAndCounted(/^log: /gm, "logs"), shownAndCounted(/^GET /gm, "requests")]).toEqual([300, 20]);
  });

  test("while a click waits, neither a 500 that curl gets nor another tab's error is its effect", async () => {
    await shop.open(GO, "go.onclick = () => fetch('/api/held');");
    shop.box.write({ "public/other.html": "<script>throw new Error('in another tab')</script>" });
    const other = await shop.box.mcp();
    await other.text("browser", { action: "new_tab" });
    const clicked = shop.json("click", { name: "Go", timeout: "30s" });
    await until(async () => (await fetch(`${shop.origin}/api/waiting`)).json());
    await fetch(`${shop.origin}/api/broken`);
    expect(await other.text("browser", { action: "navigate", url: `${shop.origin}/other.html` })).toContain(
      "in another tab",
    );
    await fetch(`${shop.origin}/api/release`);
    const { effects, step } = await clicked;
    expect(effects).toMatchObject({ requests: [{ url: "/api/held", status: 200 }], server: [] });
    // Without a proxy, nothing knows of curl's request, so its traceback is what the server printed meanwhile.
    expect(effects.errors.map(({ source }) => source)).toEqual(
      kind.includes("without") ? ["process:dev"] : [],
    );
    expect((await shop.json("requests", { since: step })).requests).toMatchObject([
      { url: "/api/held", step },
    ]);
    await other.text("browser", { action: "tab_close" });
    await other.close();
  });

  test("console and requests read on across navigations", async () => {
    await shop.open("", "");
    for (const action of ["console", "requests"]) await shop.do(action);
    await shop.open(
      "<a href=next.html>Next</a>",
      `console.log("first", { page: 1 }); console.warn("careful");
      new EventSource("/api/events").addEventListener("tick", (event) => { event.target.close(); out.textContent = "Ticked"; });`,
      {
        "next.html": "<!doctype html><link rel=icon href='data:,'><script src=next.js></script>",
        "next.js":
          "console.debug('second');\nfetch('/api/orders', { method: 'POST', body: 'item=mug&password=hunter2' }).then(() => { throw new Error('third'); });",
      },
    );
    await shop.do("wait", { text: "Ticked" });
    await shop.do("click", { name: "Next" });
    expect(await shop.do("console", { level: "warn", limit: 2 })).toEndWith(
      "warn: careful  app.js:1\nerror: Uncaught Error: third  next.js:2",
    );
    expect(await shop.do("console", { grep: "^(first|second)" })).toBe(
      "log: first {page: 1}  app.js:1\ndebug: second  next.js:1",
    );
    expect(await shop.do("console", { since: "last", limit: 3 })).toEndWith(
      "debug: second  next.js:1\n… 1 newer entry left: ask again.",
    );
    expect(await shop.do("console", { since: "last" })).toBe("error: Uncaught Error: third  next.js:2");
    expect(await shop.do("console", { since: "last" })).toEndWith("has logged nothing that matches.");
    expect((await shop.do("requests", { since: "last" })).split("\n")).toEqual([
      "GET index.html 200",
      'EventSource /api/events received: {"n":1}',
      "GET next.html 200",
      "POST /api/orders 201",
    ]);

    const [{ request_id }] = (await shop.json("requests", { url: "/api/orders", limit: 1 })).requests;
    const one = await shop.do("requests", { request_id });
    expect(one).toStartWith(
      'POST /api/orders 201\nRequest body:\nitem=mug&password=[redacted]\nResponse body:\n{"id":7',
    );
    expect(one).not.toContain("content-type");
    expect(await shop.do("requests", { request_id, headers: true })).toContain(
      "content-type: application/json",
    );
  });

  test.each(["", "ELSEWHERE"])(
    "path picks a part of a large body from %j, also where a 304 stands for it",
    async (origin) => {
      await shop.open(
        GO,
        `go.onclick = async () => { for (const _ of [1, 2]) await (await fetch("${origin}/api/items")).json(); };`,
      );
      const { requests } = (await shop.json("click", { name: "Go" })).effects;
      expect(requests).toHaveLength(2);
      if (!origin && !kind.includes("without")) expect(requests[1].status).toBe(304);
      for (const { request_id } of requests) {
        expect(await shop.do("requests", { request_id, path: "items[1999]" })).toBe(
          '{"id":1999,"price":3998}',
        );
        expect(await shop.do("requests", { request_id, path: "api_token" })).toBe('"[redacted]"');
        expect(await shop.error("requests", { request_id, path: "total" })).toContain("has items, api_token");
      }
    },
  );

  test("a revealed password and a card's code are in no reply and no log", async () => {
    await shop.open(
      "<label>Your key <input id=pin type=password></label><label>Code <input name=cvv type=number></label><button id=go>Show</button>",
      "go.onclick = () => (pin.type = 'text');",
    );
    const replies = [
      await shop.do("type", { name: "Your key", text: "hunter2" }),
      await shop.do("type", { name: "Code", text: "73173" }),
      await shop.do("click", { name: "Show" }),
      await shop.do("type", { name: "Your key", text: "hunter3" }),
      await shop.do("snapshot"),
      kind.includes("without")
        ? ""
        : await shop.agent.text("proxylog", { types: ["interaction", "mutation"], raw: true }),
    ];
    expect(replies[4]).toContain('textbox "Your key" filled');
    expect(replies.join()).not.toMatch(/hunter|73173"/);
  });

  if (kind.includes("without")) return;
  test("a request reaches the app with a traceparent, which its record shares with the step", async () => {
    const given = `00-${"ab".repeat(16)}-${"cd".repeat(8)}-01`;
    await shop.open(
      GO,
      `go.onclick = () => { fetch("/api/orders?own"); fetch("/api/orders?given", { headers: { traceparent: "${given}" } }); };`,
    );
    const { step } = await shop.json("click", { name: "Go" });
    await eventually(async () => {
      const entry = async (url_pattern: string) =>
        (await shop.agent.json("proxylog", { url_pattern, raw: true })).entries[0].data;
      const [own, kept] = [await entry("?own"), await entry("?given")];
      expect(own).toMatchObject({ step, tab: expect.stringMatching(/^page-/), agent: expect.any(String) });
      expect(JSON.parse(own.response_body).traceparent).toMatch(
        new RegExp(`^00-${own.trace}-[0-9a-f]{16}-01$`),
      );
      expect([kept.trace, JSON.parse(kept.response_body).traceparent]).toEqual(["ab".repeat(16), given]);
    });
  });
});
