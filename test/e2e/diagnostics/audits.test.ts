import { describe, expect, test } from "bun:test";
import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { HEAD, picture, useLab } from "../../support/lab.ts";

const lab = useLab();
const { show, run } = lab;

const WORDS = "Tea tastes best when the water has only just come off the boil. ".repeat(4);
const SR_ONLY =
  "position:absolute;width:1px;height:1px;overflow:hidden;clip:rect(0,0,0,0);white-space:nowrap";
const SLIDES = `<div style='display:flex'>${"<p style='flex:0 0 100%'>slide</p>".repeat(3)}</div>`;
const bare = (head: string) => `\0<!doctype html>${head}`;
const script = (code: string) => `<script>${code}</script>`;

/** For each check: a page where it must fire, then lookalikes where it must not. */
const PAIRS: Record<string, Record<string, string[]>> = {
  "findOverflows().overflows.map(() => 'overflow')": {
    overflow: [
      "<div style=width:100px><p style=width:300px>wide</p></div>",
      "<pre style=width:100px;overflow:auto>a long line of code that scrolls on purpose</pre>",
      `<div style=width:200px;overflow:hidden>${SLIDES}</div>`,
      `<span style="${SR_ONLY}">${WORDS}</span>`,
      `<div style=max-height:0;overflow:hidden><p>${WORDS}</p></div>`,
      "<div style=position:relative;width:50px>menu<ul style=position:absolute;width:300px><li>item</ul></div>",
    ],
  },
  "diagnoseLayout().offscreen.map(() => 'offscreen')": {
    offscreen: [
      "<p style=position:relative;left:-900px;width:200px>lost</p>",
      "<nav style=position:fixed;left:0;width:200px;translate:-100%>closed drawer</nav>",
      "<p style=position:absolute;left:-9999px>for screen readers</p>",
      `<div style=overflow:hidden>${SLIDES}</div>`,
      "<p style=margin-top:3000px>below the fold</p>",
    ],
  },
  "checkTextFragility()": {
    truncated: [
      `<p style="overflow:hidden;white-space:nowrap;text-overflow:ellipsis">${WORDS}`,
      `<p title=all style="overflow:hidden;white-space:nowrap;text-overflow:ellipsis">${WORDS}`,
    ],
    overflowing: [
      `<p style=height:20px;width:200px>${WORDS}`,
      `<p style=height:20px;width:200px;overflow:auto>${WORDS}`,
    ],
    unbreakable: [`<p>${"a".repeat(40)}`, `<p style=overflow-wrap:anywhere>${"a".repeat(40)}`],
    "fixed-height": [
      "<style>p{height:40px;overflow:hidden}</style><p>short",
      "<style>p{min-height:40px;overflow:hidden}</style><p>short",
    ],
  },
  "checkResponsiveRisk()": {
    "fixed-width": [
      "<style>p{width:600px}</style><p>a",
      "<style>@media(min-width:700px){p{width:600px}}</style><p>a",
      "<p style=width:600px;max-width:100%>a",
    ],
    "min-width": [
      "<p style=min-width:600px>a",
      "<div style=overflow-x:auto><p style=min-width:600px>a</div>",
    ],
    "unbounded-media": [
      `<img src=${picture(600, 10)}>`,
      `<img style=max-width:100% src=${picture(600, 10)}>`,
    ],
    "no-wrap": [`<p style=white-space:nowrap>${WORDS}`, "<p style=white-space:nowrap>short"],
  },
  "auditAccessibility({mode:'basic'})": {
    "missing-name": [
      "<button><svg></svg></button>",
      `<button><svg></svg><span style='${SR_ONLY}'>Close</span></button>`,
    ],
    "missing-label": [
      "<input placeholder=Email>",
      "<input aria-label=Email>",
      "<input hidden>",
      "<astro-dev-toolbar><input></astro-dev-toolbar>",
    ],
    "missing-alt": [`<img src=${picture(9, 9)}>`, `<img alt="" src=${picture(9, 9)}>`],
    "missing-lang": [bare("<p>"), "<p>"],
  },
  "auditAccessibility({mode:'fast'})": {
    "no-focus-indicator": [
      "<style>button:focus{outline:none}</style><button>a</button>",
      "<style>button{outline:0;&:focus-visible{box-shadow:0 0 0 2px blue}}</style><button>a</button>",
      "<style>button:focus:not(:focus-visible){outline:0}</style><button>a</button>",
    ],
    "half-fixed-colours": [
      "<style>html{color-scheme:light dark}body{color:#111}</style>",
      "<style>html{color-scheme:light dark}body{color:#111;background:#fff}</style>",
    ],
    "undeclared-dark-scheme": [
      "<style>@media(prefers-color-scheme:dark){body{color:#fff}}</style>",
      "<style>html{color-scheme:light dark}@media(prefers-color-scheme:dark){body{color:#fff}}</style>",
    ],
  },
  "auditAccessibility()": {
    "color-contrast": [
      "<p style=color:#bbb>faint",
      `<p style="color:#bbb;${SR_ONLY}">faint`,
      "<nextjs-portal><p style=color:#bbb>faint",
    ],
    "mouse-only": [
      "<div onclick=0>Buy</div>",
      "<div onclick=0><a href=/>Buy</a></div>",
      "<div onclick=0 style=position:fixed;inset:0></div>",
    ],
  },
  "auditAccessibility({level:'aaa'})": {
    "color-contrast-enhanced": ["<p style=color:#666>grey", "<p style=color:#333>dark"],
  },
  "auditAccessibility({mode:'comprehensive'})": {
    "state-contrast": [
      "<style>:root{--pale:#ddd}a:hover{color:var(--pale)}</style><a href=/>a link</a>",
      "<style>a:hover{color:#ddd;background:#000}</style><a href=/>a link</a>",
    ],
    "width-contrast": [
      "<style>@media(max-width:400px){p{color:#ddd}}</style><p>text",
      "<style>@media print{p{color:#ddd}}</style><p>text",
    ],
  },
  "auditDOMComplexity()": {
    "large-dom": ["<p>".repeat(1600), "<p>".repeat(1000)],
    "deep-nesting": ["<div>".repeat(40), "<div>".repeat(20)],
    "many-children": [`<div>${"<p>".repeat(100)}`, `<select>${"<option>".repeat(200)}`],
    "duplicate-id": ["<p id=a><p id=a>", "<p id=a><template shadowrootmode=open><i id=a></template>"],
  },
  "auditCSS()": {
    "missing-stylesheet": [
      "<link rel=stylesheet href=/gone.css>",
      "<link rel=stylesheet href=/node_modules/@fontsource/inter/latin-400.css>",
    ],
    "idle-z-index": ["<p style=z-index:2>a", "<div style=display:flex><p style=z-index:2>a"],
    "huge-z-index": [
      "<p style=position:relative;z-index:99999>a",
      "<p style=position:relative;z-index:1050>a",
    ],
    important: ["<style>nav .a{color:red!important}</style>", "<style>.red{color:red!important}</style>"],
    "high-specificity": ["<style>#a #b{color:red}</style>", "<style>#a,#b{color:red}</style>"],
    "inline-styles": [`<p style="${"top:0;".repeat(12)}">`, "<p style=top:0>"],
  },
  "auditSecurity()": {
    "insecure-code": [
      "<iframe src=http://cdn.test:9/></iframe>",
      "<iframe src=http://localhost:9/></iframe>",
    ],
    "insecure-media": ["<img src=http://cdn.test:9/a.png>", "<a href=http://cdn.test:9/a.png>a</a>"],
    "insecure-form": ["<form action=http://pay.test/></form>", "<form action=/pay></form>"],
    "password-in-url": [
      "<form action=/in><input type=password name=p></form>",
      "<form><input type=password name=p></form>",
    ],
    "secret-in-url": [
      script("history.replaceState(0,'','?token=1')"),
      script("history.replaceState(0,'','?page=1')"),
    ],
    "readable-secret": [
      script("sessionStorage.authToken=1"),
      script("sessionStorage.clear();sessionStorage.csrfToken=1"),
    ],
    "no-integrity": [
      "<script src=https://cdn.test:9/a.js></script>",
      "<script integrity=sha256-a src=https://cdn.test:9/a.js></script>",
    ],
    "unsandboxed-frame": [
      "<iframe src=https://ads.test:9/></iframe>",
      "<iframe sandbox src=https://ads.test:9/></iframe>",
    ],
    "javascript-url": ["<a href=javascript:0>a</a>", "<a href=/javascript>a</a>"],
  },
  "auditPerformance()": {
    "blocking-script": ["<script src=/a.js></script>", "<script defer src=/a.js></script>"],
    "large-resource": ["<script defer src=/large.js></script>", `<img src=${picture(9, 9)}>`],
    "repeated-request": ["<script src=/four.js></script>", "<script>fetch('/page')</script>"],
  },
  "auditSEO()": {
    "missing-title": [bare("<p>"), "<p>"],
    "long-title": [bare(`<title>${WORDS}</title>`), "<p>"],
    "missing-description": ["<p>", "<meta name=description content=Tea>"],
    "missing-viewport": [bare("<p>"), "<p>"],
    noindex: ["<meta name=robots content=noindex>", "<meta name=robots content=index>"],
    "missing-h1": ["<h2>a</h2>", `<h1 style="${SR_ONLY}">a</h1>`],
    "skipped-heading": ["<h1>a</h1><h3>b</h3>", "<h1>a</h1><h2>b</h2><h3>c</h3><h1>d</h1>"],
    "vague-link": ["<a href=/>Read more</a>", "<a href=/ aria-label='More on tea'>Read more</a>"],
    "invalid-structured-data": [
      "<script type=application/ld+json>{a}</script>",
      "<script type=application/ld+json>{}</script>",
    ],
  },
  "auditImages()": {
    "broken-image": [
      "<img alt=a src=/gone.png>",
      "<img alt=a loading=lazy style=margin-top:20000px src=/gone.png>",
    ],
    "stretched-image": [
      `<img width=200 height=50 src=${picture(99, 99)}>`,
      `<img width=200 height=50 style=object-fit:cover src=${picture(99, 99)}>`,
    ],
    "oversized-image": [`<img width=100 src=${picture(900, 90)}>`, `<img width=450 src=${picture(900, 90)}>`],
    "unsized-image": [`<img src=${picture(99, 99)}>`, `<img style=aspect-ratio:1 src=${picture(99, 99)}>`],
    "eager-image": [`<img style=margin-top:2000px src=${picture(9, 9)}>`, `<img src=${picture(9, 9)}>`],
  },
  "auditForms()": {
    "stray-label": ["<label for=a>A</label>", "<label for=a>A</label><input id=a>"],
    "no-submit": [
      "<form><input><input></form>",
      "<form id=f><input><input></form><button form=f>Go</button>",
      "<form><input type=search></form>",
    ],
    "unnamed-field": ["<form action=/><input></form>", "<form><input></form>"],
    "generic-input": ["<input name=email>", "<input name=email_or_username>"],
    "no-autocomplete": ["<input type=password>", "<input name=coupon>"],
  },
};
lab.pages.set("/large.js", (_, response) => response.end(" ".repeat(600_000)));
lab.pages.set("/four.js", (_, response) =>
  response
    .writeHead(200, { "content-type": "text/javascript" })
    .end(
      "for (const _ of '1234') { const x = new XMLHttpRequest(); x.open('GET', '/page'); x.send(); (window.loads ??= []).push(new Promise((done) => x.onloadend = done)) }",
    ),
);

describe.each(Object.entries(PAIRS))("%s", (call, checks) => {
  test.each(Object.entries(checks))("%s fires, and not on its lookalikes", async (type, pages) => {
    const fired = [];
    for (const html of pages) {
      await show(html.replace("\0", ""), html.startsWith("\0") ? "" : HEAD);
      const result = await run(`await Promise.all(window.loads ?? []); d.${call}`);
      fired.push((result.issues?.map((issue) => issue.type) ?? result).includes(type));
    }
    expect(fired).toEqual(pages.map((_, at) => at === 0));
  });
});

test("the audits of time fire on a page that is slow, and that shifts", async () => {
  lab.pages.set("/slow.png", (_, response) => setTimeout(() => response.writeHead(404).end(), 1100));
  await show(`<img src=/slow.png><p style=height:500px>${WORDS}`);
  const types =
    await run(`await new Promise((done) => setTimeout(() => { for (const end = performance.now() + 1500; performance.now() < end; ); done() }));
    document.body.prepend(Object.assign(document.createElement("h1"), { textContent: "${WORDS.repeat(3)}" }));
    await Promise.all(["layout-shift", "longtask"].map((type) => new Promise((done) => new PerformanceObserver(done).observe({ type, buffered: true }))));
    await new Promise((done) => new PerformanceObserver((list) => list.getEntries().some((e) => e.startTime > 2500) && done()).observe({ type: "largest-contentful-paint", buffered: true }));
    d.auditPerformance().issues.map(({ type }) => type).sort()`);
  expect(types).toEqual(["layout-shift", "long-tasks", "slow-largest-paint", "slow-request"]);
});

test("a page built with Bootstrap has no critical finding, and no layout fault", async () => {
  await lab.visit("/bootstrap");
  const audits = await run(
    `Promise.all([...["standard", "fast", "comprehensive", "basic"].map((mode) => d.auditAccessibility({ mode })), d.auditPageQuality()])`,
  );
  expect(audits.flatMap(({ issues }) => issues).filter(({ severity }) => severity === "critical")).toEqual(
    [],
  );
  expect(audits[0]).toMatchObject({ grade: "A", stats: { mode: "standard" } });
  expect(await run("[d.diagnoseLayout().counts, 'axe' in window]")).toMatchObject([
    { overflows: 0, offscreen: 0 },
    false,
  ]);
});

test("on the worst of pages an audit is under 1,000 tokens, and raw is complete", async () => {
  const noise = (seed: number) => Bun.hash(String(seed)).toString(36);
  const everything = Object.values(PAIRS).flatMap((checks) =>
    Object.values(checks).map(([fires]) => fires.replace("\0", "")),
  );
  const wrap = (html: string, at: number) =>
    `<section class="_${noise(at)} 茶茶茶"><div id="茶${noise(-at)}">${html}</div></section>`;
  await show(
    [...everything, ...Array(300).fill("<input><button></button><p style=color:#ccc>faint")]
      .map(wrap)
      .join(""),
    "",
  );
  for (const call of ["auditPageQuality()", "auditAccessibility({mode: 'comprehensive'})"]) {
    const text = await lab.agent.text("proxy", { action: "exec", code: `__devtool.${call}` });
    expect(encode(text).length).toBeLessThan(1000);
    expect(JSON.parse(text).result).toMatchObject({
      grade: "F",
      issues: expect.arrayContaining([expect.objectContaining({ severity: "critical" })]),
    });
  }
  expect(
    await run(
      "d.auditForms({raw: true}).issues.filter(({type, selector}) => type === 'missing-label' && document.querySelectorAll(selector).length === 1).length",
    ),
  ).toBeGreaterThan(300);
  expect(await run("d.auditPageQuality({maxIssues: 2})")).toMatchObject({
    issues: [{}, {}],
    omitted: expect.stringContaining("more types"),
  });
});

test("axe runs under a strict policy, on a part of the page, and basic stands in when it cannot load", async () => {
  const policy = "default-src 'none'; require-trusted-types-for 'script'";
  lab.pages.set("/strict", (_, response) =>
    response
      .writeHead(200, { "content-type": "text/html", "content-security-policy": policy })
      .end(`${HEAD}<nav><button></button></nav><main><input></main>`),
  );
  await lab.visit("/strict");
  expect(await run("d.auditAccessibility({selector: 'nav'})")).toMatchObject({
    issues: [{ type: "button-name", count: 1, examples: ["button"] }],
  });
  const session = await lab.tab.createCDPSession();
  await session.send("Network.enable");
  await session.send("Network.setBlockedURLs", { urls: ["*/axe.js*"] });
  await lab.visit("/strict");
  expect(await run("d.auditAccessibility()")).toMatchObject({ stats: { mode: "basic" }, issues: [{}, {}] });
  await session.detach();
});
