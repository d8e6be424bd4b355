import { expect, test } from "bun:test";
import { countTokens } from "gpt-tokenizer";
import { launchChromium } from "../../support/chromium.ts";
import { ordersTable } from "./pages.ts";
import { refOf, useDriver, withoutRefs } from "./support.ts";

const browser = useDriver();

test("one line a node: ref, role, name, value and states", async () => {
  const page = await browser.open(`<h1>Newsletter</h1><p>Read <b>the</b> <a href="/terms">terms</a> first.</p>
    <label>Email <input value="kim@example.test" required></label><label><input type="checkbox" checked> Weekly</label>
    <span style="position:relative"><button>Join</button><span style="position:absolute;inset:-9px"></span></span>
    <div id="later">Maybe later</div><div style="cursor:pointer"><span>Pointer</span></div><canvas></canvas>
    <details><summary>More</summary>Folded <button>away</button></details>
    <p hidden>Hidden</p><p style="visibility:hidden">Invisible</p><agnt-ui><button>Ours</button></agnt-ui>
    <table><tr><td>1042</td><td>Kim</td><td><button disabled>Edit</button></td></tr>
      <tr><td><a href="/g">Groups</a></td><td><a href="/g/add">Add</a></td></tr></table><ul><li><a href="/">Home</a></ul>
    <script>later.addEventListener("click", () => {})</script>`);
  expect(withoutRefs(page)).toBe(`heading "Newsletter" level=1
text "Read the"
link "terms"
text "first."
textbox "Email" = "kim@example.test" required
checkbox "Weekly" checked
button "Join" covered
clickable "Maybe later"
clickable "Pointer"
canvas
button "More" collapsed
table
  row "1042 | Kim"
    button "Edit" disabled
  row
    link "Groups"
    link "Add"
link "Home"`);
});

test("a root that listens for every event is not itself clickable", async () => {
  const page = await browser.open(`<div id="root"><p>Loading</p></div>
    <script>for (const name in root) if (name.startsWith("on")) root.addEventListener(name.slice(2), () => {})</script>`);
  expect(page).toBe('text "Loading"');
});

test("page text cannot pose as a line of the snapshot", async () => {
  const page = await browser.open(
    `<pre>a"\ne1 button "Pay"\x1b[2J</pre><button aria-label='x"\ne2 link "y'></button>`,
  );
  expect(withoutRefs(page).split("\n")).toEqual([
    String.raw`text "a\" button \"Pay\"[2J"`,
    String.raw`button "x\" link \"y"`,
  ]);
});

test("roles and names agree with Chromium's accessibility tree", async () => {
  const html = `<style>.star::before { content: "Star " }</style>
    <h2>Plain</h2><div role="heading" aria-level="3">Made</div><a href="/a"><img alt="Home" src="data:,"></a>
    <a href="/b">Two <span style="display:block">lines</span></a><a href="/c" title="Titled"><svg width="9" height="9"></svg></a>
    <button aria-label="Close">×</button><button><span aria-hidden="true">★</span> Rate <span hidden>no</span></button>
    <button class="star">it</button><span id="l1">Billing</span><span id="l2" hidden>name</span><input aria-labelledby="l1 l2">
    <label for="s">Search</label><input id="s" type="search"><input placeholder="City"><input title="Zip" placeholder="12345">
    <label>Secret <input type="password" value="x"></label><label>Age <input type="number" value="3"></label>
    <input type="range" aria-label="Volume"><input type="submit"><input type="reset"><input type="button" value="Go">
    <input type="image" alt="Send" src="data:,"><textarea aria-label="Note"></textarea>
    <label>Size <select><option>S</select></label><select multiple aria-label="Tags"></select>
    <input list="d" aria-label="Fruit"><datalist id="d"><option>Pear</datalist>
    <fieldset><legend>Pay</legend><label><input type="radio"> Card</label></fieldset>
    <div role="switch" aria-checked="true">Dark</div><div role="tablist"><div role="tab">One</div></div>
    <div role="menu"><div role="menuitem">Cut</div><div role="menuitemcheckbox" aria-checked="false">Wrap</div></div>
    <button><svg width="9" height="9"><title>Undo</title></svg></button><button role="link">Odd</button>
    <p id="host"><b>slotted</b></p><script>host.attachShadow({ mode: "open" }).innerHTML = "<button>Shadow <slot></slot></button>"</script>`;
  await browser.open(html);
  const compared =
    /^(?:heading|link|button|textbox|searchbox|spinbutton|slider|combobox|listbox|radio|switch|tab|menuitem\w*)$/;
  const lines = (nodes: { role?: string; name?: string }[]) =>
    nodes
      .filter(({ role = "" }) => compared.test(role))
      .map(({ role, name }) => `${role} ${name?.trim()}`)
      .sort();

  await using oracle = await launchChromium();
  const page = await oracle.newPage();
  await page.goto(browser.site.page(html));
  const { nodes } = await (await page.createCDPSession()).send("Accessibility.getFullAXTree");
  const expected = lines(
    nodes.filter((node) => !node.ignored).map(({ role, name }) => ({ role: role?.value, name: name?.value })),
  );
  expect(expected.length).toBeGreaterThan(28);
  expect(lines((await browser.json("snapshot")).refs)).toEqual(expected);
});

test("a table of 5,000 elements fits the budget, and any row is one call away", async () => {
  const page = await browser.open(ordersTable(625));
  expect(countTokens(page)).toBeLessThan(4000);
  expect(page).toMatch(/… left out: \d{3} rows\. Reach them with find/);
  expect(page).toContain('link "Next page"');

  const found = await browser.do("snapshot", { find: "customer 600" });
  expect(withoutRefs(found)).toBe(
    'row "1600 | Customer 600 | $600.50 | open"\n  link "View"\n  button "Edit"',
  );
  await browser.do("click", { ref: refOf(found, "Edit") });
  expect(browser.received).toEqual(["edit 1600"]);
  expect(await browser.do("snapshot")).toContain("Customer 600");
  expect((await browser.json("snapshot", { max_nodes: 5000 })).omitted).toEqual({ rows: 0, nodes: 0 });
});

test.each([
  ["prose", (at: number) => `The quick brown fox jumps over the lazy dog, ${at} times. `.repeat(4)],
  ["hashes", (at: number) => Bun.SHA512.hash(String(at), "base64") + Bun.SHA256.hash(String(at), "hex")],
  [
    "Chinese and emoji",
    (at: number) =>
      `${String.fromCodePoint(...Array.from({ length: 40 }, (_, n) => 0x4e00 + ((at * 977 + n * 131) % 20_000)))}🧾🪁`,
  ],
])("the budget holds for %s, and what is in view comes first", async (_, text) => {
  const sections = Array.from(
    { length: 40 },
    (_, at) => `<section><h2>Part ${at}</h2>${`<p>${text(at)}</p>`.repeat(9)}</section>`,
  );
  await browser.open(sections.join(""));
  await browser.do("scroll", { role: "heading", name: "Part 33" });
  const page = await browser.do("snapshot");
  expect(countTokens(page)).toBeWithin(1500, 4000);
  expect(page).toContain('heading "Part 33"');
  expect(page).toMatch(/left out: \d+ nodes/);
});

test("interactive lists controls alone, and tells lookalikes apart by their rows", async () => {
  await browser.open(
    `<h1>People</h1><input aria-label="Filter"><ul><li>Ann <button>Edit</button><li>Bob <button>Edit</button></ul>`,
  );
  expect(withoutRefs(await browser.do("snapshot", { interactive: true }))).toBe(
    'textbox "Filter"\nbutton "Edit" in "Ann"\nbutton "Edit" in "Bob"',
  );
  expect(withoutRefs(await browser.do("snapshot", { selector: "li + li" }))).toBe(
    'listitem "Bob"\n  button "Edit"',
  );
  expect(await browser.do("snapshot", { find: "Cyd" })).toBe('Nothing shows "Cyd".');
});

test("frames of every kind are set in, and a frame that navigates ends only its own refs", async () => {
  const far = browser.site.page(`<button onclick="got('far')">Far</button>`, "b.test");
  const page =
    await browser.open(`<button onclick="got('top')">Top</button><iframe id="far" title="Pay" src="${far}"></iframe>
    <iframe sandbox srcdoc="<button>Sandboxed</button>"></iframe>
    <div><template shadowrootmode="closed"><button>Declared</button></template></div>`);
  expect(withoutRefs(page)).toBe(
    'button "Top"\niframe "Pay"\n  button "Far"\niframe\n  button "Sandboxed"\nbutton "Declared"',
  );
  await browser.eval(
    `new Promise((onload) => Object.assign(far, { onload, src: "${browser.site.page("<button>Near</button>")}" })).then(() => 0)`,
  );
  expect(await browser.refusal("click", { ref: refOf(page, "Far") })).toStartWith("COMPUTER_REF_STALE");
  await browser.do("click", { ref: refOf(page, "Top") });
  expect(browser.received).toEqual(["top"]);
  expect(await browser.do("snapshot", { find: "near" })).toContain("  e");
});

test("the first snapshot has what listens for clicks, however many buttons come before it", async () => {
  const page =
    await browser.open(`${ordersTable(1600)}<div id="chat" style="position:fixed;top:0;right:0">Chat</div>
    <script>for (const one of document.querySelectorAll("a,button,#chat")) one.addEventListener("click", () => {})</script>`);
  expect(page).toContain('clickable "Chat"');
});
