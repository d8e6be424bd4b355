import { expect, test } from "bun:test";
import { eventually } from "../../support/until.ts";
import { refOf, useDriver, withoutRefs } from "./support.ts";

const browser = useDriver();

test("click sends real events, and the reply shows what changed", async () => {
  const page = await browser.open(`
    <button onclick="got('click ' + event.isTrusted); out.textContent = 'Thank you'"
      ondblclick="got('dblclick')" oncontextmenu="got('contextmenu'); return false">Join</button><p id="out"></p>`);
  const ref = refOf(page, "Join");
  expect((await browser.do("click", { ref })).replace(/\d+ ms/, "… ms")).toBe(
    `Clicked ${ref} button "Join"\nPOST /got 200 (… ms)\n+ text "Thank you"`,
  );
  await browser.do("click", { ref, double: true });
  await browser.do("click", { ref, right: true });
  expect(browser.received).toEqual(["click true", "click true", "click true", "dblclick", "contextmenu"]);
});

test("a locator names an element by selector, or by role and whole name", async () => {
  await browser.open(`<div onclick="got(event.target.id)">
    <button id="draft">Save draft</button><button id="save">Save</button><a id="link" href="#a">Save</a></div>
    <ul onclick="got(event.target.id)"><li>Order 104 <button id="a">Edit</button><li>Order 1042 <button id="b">Edit</button></ul>`);
  await browser.do("click", { role: "button", name: "save" });
  await browser.do("click", { selector: "#link" });
  await browser.do("click", { name: "Edit", row: "order 104" });
  expect(browser.received).toEqual(["save", "link", "a"]);
});

test("type replaces the value, in any script, and can submit", async () => {
  const page =
    await browser.open(`<form onsubmit="got(q.value); return false"><input id="q" aria-label="Query" value="old"></form>
    <textarea aria-label="Note">old</textarea><input type="email" aria-label="Mail" value="a@b.test">`);
  const long = "Ångström 東京 مرحبا 👩‍👩‍👧 and so on";
  for (const text of [long, "日本", ""])
    await browser.do("type", { ref: refOf(page, "Query"), text, submit: true });
  expect(browser.received).toEqual([long, "日本", ""]);
  await browser.do("type", { ref: refOf(page, "Note"), text: "one\ntwo\n" });
  await browser.do("type", { ref: refOf(page, "Mail"), text: "kim@example.test" });
  expect(
    await browser.eval(`[...document.querySelectorAll("textarea,[type=email]")].map((f) => f.value)`),
  ).toEqual(["one\ntwo\n", "kim@example.test"]);
});

test("type works in editors, date fields, sliders and one-time-code boxes", async () => {
  const page =
    await browser.open(`<div contenteditable aria-label="Editor" id="editor"><p>old <b>text</b></p></div>
    <input type="date" aria-label="Day" onchange="got(this.value)"><input type="range" aria-label="Volume" oninput="got(this.value)">
    <p id="code" onkeyup="event.target.nextElementSibling?.focus()">${'<input maxlength="1" aria-label="Digit">'.repeat(4)}</p>`);
  await browser.do("type", { ref: refOf(page, "Editor"), text: "A whole new text" });
  await browser.do("type", { ref: refOf(page, "Day"), text: "2030-01-31" });
  await browser.do("type", { ref: refOf(page, "Volume"), text: "70" });
  await browser.do("type", { ref: refOf(page, "Digit"), text: "4711" });
  expect(await browser.refusal("type", { ref: refOf(page, "Day"), text: "31.1.2030" })).toContain(
    "like 2030-01-31",
  );
  expect(browser.received).toEqual(["2030-01-31", "70"]);
  expect(await browser.eval(`[editor.textContent, [...code.children].map((f) => f.value).join()]`)).toEqual([
    "A whole new text",
    "4,7,1,1",
  ]);
});

test("a password appears in no snapshot and no reply", async () => {
  const page = await browser.open(
    `<ul><li>Kim <input type="password" aria-label="Password"><button>Go</button></ul>`,
  );
  const reply = await browser.do("type", { ref: refOf(page, "Password"), text: "hunter2-secret" });
  const bundle = await browser.json("observe_bundle");
  expect(await browser.eval(`document.querySelector("input").value`)).toBe("hunter2-secret");
  expect(
    reply + JSON.stringify(bundle) + (await browser.do("snapshot", { interactive: true })),
  ).not.toContain("hunter2");
  expect(reply).toContain("filled");
});

test("press sends keys and chords", async () => {
  const page = await browser.open(
    `<input aria-label="One" value="abc" onkeydown="got((event.ctrlKey ? '^' : '') + event.key)"><input aria-label="Two">`,
  );
  await browser.do("press", { key: "ctrl+A", ref: refOf(page, "One") });
  await browser.do("press", { key: "backspace" });
  expect(await browser.do("press", { key: "Tab" })).toContain("the focus is on e");
  expect(browser.received).toEqual(["^Control", "^a", "Backspace", "Tab"]);
  expect(await browser.eval(`document.querySelector("input").value`)).toBe("");
  expect(await browser.refusal("press", { key: "Entr" })).toContain("Did you mean Enter?");
});

test("hover opens a menu whose items can then be clicked", async () => {
  const page = await browser.open(`<style>nav a { display: none } nav:hover a { display: block }</style>
    <nav style="margin:200px"><button>Account</button><a href="#" onclick="got('out')">Sign out</a></nav>`);
  const reply = await browser.do("hover", { ref: refOf(page, "Account") });
  await browser.do("click", { ref: refOf(reply, "Sign out") });
  expect(browser.received).toEqual(["out"]);
});

test("select works native, multiple and custom selects", async () => {
  const page =
    await browser.open(`<body onchange="got([...event.target.selectedOptions].map((o) => o.value))">
    <select aria-label="Country"><option value="se">Sweden<option value="no">Norway<option disabled>Atlantis</select>
    <select multiple aria-label="Sizes"><option>S<option>M<option>L</select>
    <div role="combobox" aria-label="Fruit" aria-expanded="false" onclick="setTimeout(() => list.hidden = false, 50)">Pick</div>
    <ul role="listbox" id="list" hidden onclick="got(event.target.textContent); this.hidden = true">
      <li role="option">Pear tart</li><li role="option">Pear</li></ul>`);
  await browser.do("select", { ref: refOf(page, "Country"), value: "Norway" });
  await browser.do("select", { ref: refOf(page, "Country"), value: "se" });
  await browser.do("select", { ref: refOf(page, "Sizes"), value: "S, L" });
  await browser.do("select", { ref: refOf(page, "Fruit"), value: "Pear" });
  expect(await browser.refusal("select", { ref: refOf(page, "Country"), value: "Peru" })).toContain(
    'it has "Sweden", "Norway"',
  );
  expect(await browser.refusal("select", { ref: refOf(page, "Country"), value: "Atlantis" })).toContain(
    "disabled",
  );
  expect(browser.received).toEqual(["no", "se", "S,L", "Pear"]);
});

test("check and uncheck go through the label of a hidden input, and not through a link in it", async () => {
  const page = await browser.open(`<body onchange="got(event.target.id + ' ' + event.target.checked)">
    <label><input type="checkbox" id="terms" style="display:none">I <a href="/terms">accept all the terms</a> ok</label>
    <input type="checkbox" id="tiny" style="position:absolute;width:1px;height:1px;clip:rect(0 0 0 0)"><label for="tiny">Weekly</label>
    <div role="switch" aria-checked="false" onclick="this.ariaChecked = true; got('switch')">Dark</div>`);
  for (const name of ['checkbox "I', "Weekly", "Dark"]) await browser.do("check", { ref: refOf(page, name) });
  expect(await browser.do("check", { ref: refOf(page, "Weekly") })).toContain("already");
  await browser.do("uncheck", { ref: refOf(page, "Weekly") });
  expect(browser.received).toEqual(["terms true", "tiny true", "switch", "tiny false"]);
});

test("upload fills a hidden file input, or the one that a button opens", async () => {
  browser.sandbox.write({ "a.txt": "first", "b.txt": "second" });
  const page =
    await browser.open(`<script>const tell = async ({ target }) => got(await Promise.all([...target.files].map((f) => f.text())))</script>
    <label>Photos <input type="file" multiple hidden onchange="tell(event)"></label>
    <button onclick="Object.assign(document.createElement('input'), { type: 'file', onchange: tell }).click()">Attach</button>`);
  await browser.do("upload", { ref: refOf(page, "Photos"), files: ["a.txt", "b.txt"] });
  await browser.do("upload", { ref: refOf(page, "Attach"), files: ["b.txt"] });
  await eventually(() => expect(browser.received).toEqual(["first,second", "second"]));
  expect(await browser.refusal("upload", { ref: refOf(page, "Photos"), files: ["c.txt"] })).toContain(
    "does not exist",
  );
});

test("drag works with HTML5 and with pointer events", async () => {
  const page =
    await browser.open(`<style>div { margin: 20px; padding: 20px; width: 200px; user-select: none }</style>
    <div draggable="true" ondragstart="event.dataTransfer.setData('text', 'card')">Card</div>
    <div role="button" onpointerdown="held = true">Knob</div>
    <div role="button" ondragover="return false" ondrop="got('dropped ' + event.dataTransfer.getData('text')); return false"
      onpointerup="if (window.held) got('released knob')">Zone</div>`);
  for (const name of ["Card", "Knob"])
    await browser.do("drag", { ref: refOf(page, name), to_ref: refOf(page, "Zone") });
  expect(browser.received).toEqual(["dropped card", "released knob"]);
});

test("a target is scrolled to through nested scrollers and from under a sticky bar", async () => {
  const page = await browser.open(`<body onclick="got(event.target.textContent)" style="margin:0">
    <header style="position:sticky;top:0;height:420px;background:#eee;z-index:1">Bar</header>
    <div style="height:900px"></div><button>Below</button>
    <div style="height:200px;overflow:auto"><div style="height:900px"></div>
      <div style="width:200px;overflow:auto"><button style="margin-left:900px">Deep</button></div></div>
    <p style="width:130px;font:16px monospace">aaaaaaaaa <a href="#w">one two</a></p><div style="height:900px"></div>`);
  for (const name of ["Deep", "Below", "one two"]) await browser.do("click", { ref: refOf(page, name) });
  expect(browser.received).toEqual(["Deep", "Below", "one two"]);
});

test("a click on a row does not land on the button in its middle", async () => {
  const page =
    await browser.open(`<ul><li onclick="got('row')" style="display:grid;grid-template-columns:1fr 1fr 1fr">Kim
    <button onclick="got('delete')">Delete</button></ul>`);
  await browser.do("click", { ref: refOf(page, "Kim") });
  expect(browser.received).toEqual(["row"]);
});

test("a target that is sliding in, or about to be enabled, is waited for", async () => {
  const page = await browser.open(`<body onclick="got(event.target.textContent)">
    <button onclick="late.animate({ marginLeft: ['0', '500px'] }, { duration: 300, fill: 'forwards' }); setTimeout(() => late.disabled = false, 200)">Start</button>
    <button id="late" disabled>Late</button>`);
  await browser.do("click", { ref: refOf(page, "Start") });
  await browser.do("click", { ref: refOf(page, "Late"), timeout: "30s" });
  expect(browser.received).toEqual(["Start", "Late"]);
});

test.each([1, 30])(
  "a target that a script moves by %d px a frame is clicked once it has stopped",
  async (by) => {
    const page = await browser.open(`<body onclick="got(event.target.id + ' ' + left)">
    <button id="late" style="width:200px">Late</button>
    <script>var left = 20; function slide() { late.style.marginLeft = --left * ${by} + "px"; if (left) requestAnimationFrame(slide) }</script>`);
    await browser.eval("slide()");
    await browser.do("click", { ref: refOf(page, "Late") });
    expect(browser.received).toEqual(["late 0"]);
  },
);

test("scroll moves the page, or the pane of an app that fixes its page", async () => {
  await browser.open(`<div style="height:3000px"></div>`);
  expect(await browser.do("scroll", { direction: "down", amount: 500 })).toContain("y=500 of");
  expect(await browser.eval("scrollY")).toBe(500);
  await browser.open(
    `<div id="pane" style="height:400px;overflow:auto"><div style="height:1000px"></div></div>`,
  );
  await browser.do("scroll", { direction: "bottom" });
  expect(await browser.eval("pane.scrollTop")).toBe(600);
});

test("actions reach frames of any origin and closed shadow roots", async () => {
  const form = (
    name: string,
  ) => `<div style="height:400px"></div><input aria-label="${name} field" onchange="got(this.value)">
    <button onclick="got('${name}')">${name} button</button>`;
  const inner = browser.site.page(form("Inner"), "c.test");
  const outer = browser.site.page(`${form("Far")}<iframe src="${inner}"></iframe>`, "b.test");
  const page =
    await browser.open(`<iframe src="${browser.site.page(form("Near"))}"></iframe><div style="height:900px"></div>
    <iframe src="${outer}" style="border:9px solid;padding:7px;width:500px;height:300px;transform:scale(.8)"></iframe><p id="host"></p>
    <script>host.attachShadow({ mode: "closed" }).innerHTML = \`${form("Closed")}\`</script>`);
  const names = ["Near", "Far", "Inner", "Closed"];
  for (const name of names) {
    await browser.do("type", { ref: refOf(page, `${name} field`), text: `${name} text` });
    await browser.do("click", { ref: refOf(page, `${name} button`) });
  }
  expect(browser.received).toEqual(names.flatMap((name) => [`${name} text`, name]));
});

test("eval gives the last value from the page's own world", async () => {
  await browser.open(`<script>const answer = 42</script><title>T</title>`);
  expect(await browser.eval("const twice = answer * 2; await Promise.resolve({ twice })")).toEqual({
    twice: 84,
  });
  expect(await browser.eval("() => document.title")).toBe("T");
  expect(await browser.eval("if (answer) return 'early'")).toBe("early");
  expect(await browser.eval("const a = {}; a.a = a; [a, document.body].length")).toBe(2);
  expect(await browser.eval("undefined")).toBe(null);
  expect(await browser.refusal("eval", { code: "nope()" })).toContain("ReferenceError: nope is not defined");
  expect(await browser.refusal("eval", { code: "for (;;);", timeout: 300 })).toContain("did not finish");
  expect(await browser.eval("1 + 1")).toBe(2);
});

test("wait and text see what arrives later", async () => {
  await browser.open(`<h1>Title</h1><p id="late" hidden>Ready <b>now</b></p>`);
  expect(await browser.refusal("wait", { selector: "#late", timeout: 100 })).toContain("in vain");
  await browser.eval(`setTimeout(() => { late.hidden = false; history.pushState(0, "", "/done") }, 100)`);
  await browser.do("wait", { text: "ready now", selector: "#late", url: "/done" });
  expect(await browser.do("text")).toBe("Title\nReady now");
  expect(await browser.do("text", { selector: "h1" })).toBe("Title");
});

test("a form whose fields are named like its own properties works as any other", async () => {
  const fields = ["children", "labels", "id", "matches", "parentElement"].map(
    (name) => `<input name="${name}" aria-label="${name}">`,
  );
  const page = await browser.open(
    `<form onsubmit="got(new FormData(this).get('children')); return false">${fields.join("")}<button>Book</button></form>`,
  );
  await browser.do("type", { ref: refOf(page, "children"), text: "2" });
  await browser.do("click", { name: "Book" });
  expect(browser.received).toEqual(["2"]);
});

test("a web component is its inner button, and a shape is named by its title", async () => {
  const page = await browser.open(`<x-button onclick="got('component')">Save</x-button>
    <script>document.querySelector("x-button").attachShadow({ mode: "closed" }).innerHTML = "<button><slot></slot></button>"</script>
    <svg><g onclick="got('bar')"><title>Q1</title><rect width="30" height="50" /></g></svg>`);
  expect(page).toMatch(/^e\d+ button "Save"\ne\d+ clickable "Q1"$/);
  for (const target of [{ name: "Save" }, { selector: "x-button" }, { name: "Q1" }])
    await browser.do("click", target);
  expect(browser.received).toEqual(["component", "component", "bar"]);
});

test("a component library's slider, select and menu work, and their hidden helpers are not listed", async () => {
  const page = await browser.open(`<span tabindex="0"></span>
    <span style="position:relative;display:block;width:20px;height:20px"><input type="range" aria-label="Volume"
      oninput="got(this.value)" style="position:absolute;width:100%;height:100%;margin:0;clip:rect(0 0 0 0)"></span>
    <div role="combobox" aria-label="Age" onclick="list.hidden = false">&#8203;</div>
    <input aria-hidden="true" tabindex="-1" style="opacity:0">
    <div id="list" hidden style="position:fixed;inset:0"><p role="option" onclick="setTimeout(() => list.hidden = true, 200)">Ten</div>
    <button aria-expanded="false" onpointerdown="this.ariaExpanded = true; document.body.style.pointerEvents = 'none'">More</button>`);
  expect(withoutRefs(page)).toBe('slider "Volume" = "50"\ncombobox "Age"\nbutton "More" collapsed');
  await browser.do("type", { name: "Volume", text: "70" });
  expect(browser.received).toEqual(["70"]);
  await browser.do("select", { name: "Age", value: "Ten" });
  expect(await browser.eval("list.hidden")).toBe(true);
  expect(withoutRefs(await browser.do("click", { name: "More" }))).toBe(
    'Clicked button "More"\n~ button "More" expanded',
  );
});

test("a dialog that hides the page from screen readers renames nothing in it", async () => {
  const page = await browser.open(`<main><label><input type="checkbox"> <span>Agree</span></label></main>`);
  await browser.eval(`document.querySelector("main").ariaHidden = true`);
  expect(await browser.do("snapshot")).toBe(page);
});
