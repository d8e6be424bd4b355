import { beforeAll, describe, expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { until } from "../../support/until.ts";
import { bundleWidget, WIDGETS } from "../../support/widgets.ts";
import { useShop } from "./tab-kinds.ts";

const script = (path: string) => `<script src="/npm/${path}"></script>`;
const style = (path: string) => `<link rel="stylesheet" href="/npm/${path}">`;
const HOST = '<div id="host" style="width:500px;min-height:150px"></div>';
const JQUERY_UI = script("jquery/dist/jquery.min.js") + script("jquery-ui-dist/jquery-ui.min.js");
const MONACO = `${HOST + script("monaco-editor/min/vs/loader.js")}`;
const monaco = (value: string) => `require.config({ paths: { vs: "/npm/monaco-editor/min/vs" } });
  require(["vs/editor/editor.main"], () => {
    window.editor = monaco.editor.create(host, { value: ${value}, minimap: { enabled: false } });
    window.read = () => editor.getValue();
  })`;
const bundled = (name: string) => [
  `${HOST}<script src="/editors.js"></script>`,
  `read = editors.${name}(host)`,
];

/** For each, its markup and a script that defines `read()`, which gives the text of the editor's own model. */
const EDITORS = {
  "CodeMirror 5": [
    HOST +
      style("codemirror5/lib/codemirror.css") +
      script("codemirror5/lib/codemirror.js") +
      script("codemirror5/addon/edit/closebrackets.js"),
    `const editor = CodeMirror(host, { value: "old text", lineNumbers: true, autoCloseBrackets: true }); read = () => editor.getValue()`,
  ],
  "CodeMirror 6": bundled("codemirror6"),
  Monaco: [MONACO, monaco('"old text"')],
  Lexical: bundled("lexical"),
  ProseMirror: bundled("prosemirror"),
  "a designMode frame": [
    "<iframe id=frame></iframe>",
    `const inner = frame.contentDocument; inner.open(); inner.write("<p>old text"); inner.close(); inner.designMode = "on";
     read = () => inner.body.innerText.replace(/\\n+/g, "\\n").replaceAll("\\u00a0", " ").trim()`,
  ],
};

describe.each(["the managed browser without a proxy", "the user's tab"] as const)("in %s", (kind) => {
  const shop = useShop(kind);
  const value = async (code: string) => (await shop.json("eval", { code })).result;
  const refTo = async (wanted: string) =>
    (await shop.json("snapshot", { max_nodes: 500 })).refs.find(
      ({ role, name }) => role === wanted || name === wanted,
    ).ref;

  beforeAll(async () => {
    mkdirSync(join(shop.box.project, "public"), { recursive: true });
    symlinkSync(join(WIDGETS, "node_modules"), join(shop.box.project, "public/npm"));
    shop.box.write({
      "public/editors.js": await bundleWidget("editors.js"),
      "public/selects.js": await bundleWidget("selects.jsx"),
    });
  });

  test.each(Object.entries(EDITORS))("%s takes type, append and select_text", async (_, [markup, code]) => {
    await shop.open(markup, code);
    await until(() => value("window.read?.()"));
    const ref = await refTo("textbox");
    for (const text of ["hi (", "A sentence, of some length", 'if (a) {\nsay("b");\n}']) {
      expect(await shop.do("type", { ref, text })).toMatch(
        /^Typed into textbox(?: "[^"]*"| hint="[^"]*")?$/m,
      );
      expect(await value("read()")).toBe(text);
    }
    await shop.do("type", { ref, text: "one two three" });
    await shop.do("type", { ref, text: " and four more", append: true });
    expect(await value("read()")).toBe("one two three and four more");
    await shop.do("select_text", { ref, text: "three" });
    await shop.do("press", { key: "3" });
    await until(async () => (await value("read()")) === "one two 3 and four more", 3000);
    await shop.do("type", { ref, text: "" });
    expect(await value("read()")).toBe("");
  });

  test("masked fields get their text in order, and the reply shows how they formatted it", async () => {
    await shop.open(
      `${["Groups", "Phone", "Sum", "Iban"].map((name) => `<input id="${name}" aria-label="${name}">`).join("")}
       ${script("inputmask/dist/inputmask.min.js")}${script("imask/dist/imask.min.js")}`,
      `Groups.oninput = () => {
         const caret = Groups.selectionStart, isAtEnd = caret === Groups.value.length && Groups.value.length % 5 === 0;
         Groups.value = Groups.value.replace(/\\W/g, "").replace(/.{4}(?=.)/g, "$& ");
         if (!isAtEnd) Groups.setSelectionRange(caret, caret);
       };
       Inputmask("(999) 999-9999").mask(Phone); Inputmask("currency").mask(Sum); IMask(Iban, { mask: "aa00 0000 0000 000" })`,
    );
    for (const [name, text, formatted] of [
      ["Groups", "1234567890123456", "1234 5678 9012 3456"],
      ["Groups", "abcd5678efgh3456", "abcd 5678 efgh 3456"],
      ["Phone", "2025550143", "(202) 555-0143"],
      ["Phone", "3035550199", "(303) 555-0199"],
      ["Sum", "1234567.89", "1,234,567.89"],
      ["Iban", "NO9386011117947", "NO93 8601 1117 947"],
    ]) {
      expect(await shop.do("type", { name, text })).toContain(`it formatted the text as "${formatted}"`);
      expect(await value(`${name}.value`)).toBe(formatted);
    }
  });

  test("the last character does not land where a mask has left the caret", async () => {
    await shop.open(
      '<input id="code" aria-label="Code">',
      `window.held = [];
       code.oninput = ({ data }) => { held.push(code.value); if (data?.length > 1) code.setSelectionRange(0, 0) }`,
    );
    await shop.do("type", { name: "Code", text: "abcdefghijk" });
    expect(await value("code.value")).toBe("abcdefghijk");
    expect(await value("held.join()")).not.toContain("ka");
  });

  test("a long text goes nowhere if its field gives the focus away", async () => {
    await shop.open('<input aria-label="Card" onfocus="thief.focus()"><input id="thief">');
    expect(await shop.error("type", { name: "Card", text: "a text that is put in at once" })).toContain(
      "does not take the focus",
    );
    expect(await value("thief.value")).toBe("");
  });

  test("a text that does not arrive whole is told, and not submitted", async () => {
    await shop.open(
      `<form onsubmit="out.append('sent'); return false"><input aria-label="Short" maxlength="4"><input type="password" aria-label="PIN" maxlength="4">
       <input aria-label="Frozen" value="ice" oninput="this.value = 'ice'"><input aria-label="Late" oninput="setTimeout(() => this.value = 'other', 200)">
       <input type="email" aria-label="Mail" value="kim@"><button>Go</button></form>`,
    );
    expect(await shop.do("type", { name: "Short", text: "abcdef" })).toContain(
      'but it does not hold what was typed: it reads "abcd"',
    );
    expect(await shop.do("type", { name: "Late", text: "x" })).toContain('it reads "other"');
    expect(await shop.do("type", { name: "PIN", text: "987654" })).toMatch(/does not hold what was typed$/m);
    expect(await shop.error("type", { name: "Frozen", text: "water" })).toMatch(
      /^The text did not arrive .* still reads "ice"/,
    );
    await shop.do("type", { name: "Mail", text: "example.test", append: true });
    expect(await value(`document.querySelector("[type=email]").value`)).toBe("kim@example.test");
    expect(await shop.error("type", { name: "Short", text: "uvwxyz", submit: true })).toContain(
      "Enter was not pressed",
    );
    expect(await value("out.textContent")).toBe("");
  });

  test("a native select takes a list, refuses a choice that fits several, and tells of one that was undone", async () => {
    await shop.open(`<select multiple id="several" aria-label="Several"><option>Paris, France<option>Paris<option>Oslo</select>
      <select id="town" aria-label="Town"><option>None<optgroup label="Ohio"><option value="oh">Springfield<optgroup label="Maine"><option value="me">Springfield</select>
      <select aria-label="Stuck" onchange="this.selectedIndex = 0"><option>A<option>B</select>
      <input id="fruit" aria-label="Fruit" list="fruits"><datalist id="fruits"><option>Pear</datalist>`);
    expect(await shop.do("snapshot")).not.toContain("covered");
    await shop.do("select", { name: "Several", values: ["Paris, France", "Oslo"] });
    expect(await value("[...several.selectedOptions].map((one) => one.label)")).toEqual([
      "Paris, France",
      "Oslo",
    ]);
    expect(await shop.error("select", { name: "Town", value: "Springfield" })).toMatch(
      /^COMPUTER_TARGET_AMBIGUOUS.*"oh" \(in "Ohio"\), "me"/,
    );
    expect(await value("town.value")).toBe("None");
    expect(await shop.error("select", { name: "Stuck", value: "B" })).toMatch(
      /^The page did not keep "B" .* has "A" selected/,
    );
    await shop.do("select", { name: "Fruit", value: "pear" });
    expect(await value("fruit.value")).toBe("Pear");
  });

  test("select works react-select, searches, and scrolls through a virtual list", async () => {
    await shop.open(`${HOST}<script src="/selects.js"></script>`);
    await shop.do("wait", { text: "Part 1" });
    const refs = await Promise.all(["Part", "Plain", "Several", "Searched"].map(refTo));
    const choices = [
      { value: "Part 1500" },
      { value: "Bergen" },
      { values: ["Paris, Texas", "Oslo"] },
      { value: "Paris, Texas" },
    ];
    for (const [at, choice] of choices.entries())
      expect(await shop.do("select", { ref: refs[at], ...choice })).toMatch(/^Selected .* in \w+ "\w+"$/m);
    expect(await value("[part, chosen]")).toEqual([
      1500,
      { plain: ["Bergen"], several: ["Paris, Texas", "Oslo"], searched: ["Paris, Texas"] },
    ]);
    expect(await shop.error("select", { ref: refs[1], value: "Springfield" })).toStartWith(
      "COMPUTER_TARGET_AMBIGUOUS: 2 options",
    );
  });

  test("scroll turns the wheel where a script scrolls, and says when nothing moved", async () => {
    await shop.open(MONACO, monaco('Array.from({ length: 300 }, (_, at) => "line " + at).join("\\n")'));
    await until(() => value("window.read?.()"));
    expect(await shop.do("scroll", { direction: "down", amount: 600 })).toStartWith(
      "Scrolled the page with the wheel",
    );
    expect(await value("editor.getScrollTop()")).toBeGreaterThan(200);
    await shop.do("scroll", { selector: "#host", direction: "top" });
    expect(await value("editor.getScrollTop()")).toBe(0);
    expect(await shop.do("scroll", { selector: "#host", direction: "up" })).toStartWith("Nothing moved");
    await shop.open("<p>Short</p>");
    expect(await shop.do("scroll", { direction: "down" })).toBe(
      "Nothing moved: the page has nothing to scroll up or down",
    );
  });

  test("click takes modifiers and a point, and drag a distance or a path", async () => {
    await shop.open(
      `<canvas id="pad" width="300" height="2000" style="display:block;margin:30px"></canvas>`,
      `seen = [];
       pad.onclick = (e) => seen.push([e.offsetX, e.offsetY, e.shiftKey, e.ctrlKey, e.altKey].join());
       pad.onpointerdown = (e) => { pad.setPointerCapture(e.pointerId); stroke = [[e.offsetX, e.offsetY]] };
       pad.onpointermove = (e) => e.buttons && stroke.push([e.offsetX, e.offsetY])`,
    );
    await shop.do("click", { selector: "#pad", at: { x: 20, y: 1500 }, modifiers: ["shift", "Alt"] });
    expect(await value("seen")).toEqual(["20,1500,true,false,true"]);
    expect(await shop.error("click", { selector: "#pad", at: { x: 400, y: 5 } })).toStartWith(
      "COMPUTER_OUT_OF_BOUNDS",
    );
    const path = [
      { x: 10, y: 10 },
      { x: 40, y: 10 },
      { x: 40, y: 45 },
    ];
    await shop.do("drag", { selector: "#pad", path });
    expect(await value("stroke")).toEqual(path.map(({ x, y }) => [x, y]));
    await shop.do("drag", { selector: "#pad", at: { x: 200, y: 50 }, by: { x: 180, y: -12 } });
    expect(await value("stroke.at(-1)")).toEqual([380, 38]);
  });

  test.each([
    ["jQuery UI", JQUERY_UI, "$(list).sortable()"],
    ["SortableJS", script("sortablejs/Sortable.min.js"), "new Sortable(list)"],
  ])("drag reorders a list of %s", async (_, library, code) => {
    const items = [..."ABCD"].map((name) => `<li style="padding:10px">${name}</li>`).join("");
    await shop.open(`<ul id="list">${items}</ul>${library}`, code);
    for (const [item, zone, position, order] of [
      ["A", "B", undefined, "BACD"],
      ["C", "A", undefined, "BCAD"],
      ["B", "D", "before", "CABD"],
      ["D", "C", "after", "CDAB"],
      ["C", "B", "after", "DABC"],
    ]) {
      const reply = await shop.do("drag", { ref: await refTo(item), to_ref: await refTo(zone), position });
      expect([await value("list.textContent"), reply.includes("but it")], reply).toEqual([order, false]);
    }
  });

  test("press and hover reach the page's scripts, and keys do what the browser's would", async () => {
    await shop.open(
      `<nav id="menu"><button>Account</button></nav><form onsubmit="out.append(one.value); return false"><input id="one" aria-label="One" value="abc"></form>
       <button onclick="modal.showModal()">Open</button><dialog id="modal">Hello</dialog>`,
      `menu.onmouseenter = () => out.append("in "); menu.onmouseleave = () => out.append("out ")`,
    );
    await shop.do("hover", { name: "Account" });
    await shop.do("hover", { name: "Open" });
    await shop.do("press", { name: "One", key: "Control+a" });
    for (const key of ["x", "y", "Backspace", "Enter", "Tab", "Space"]) await shop.do("press", { key });
    expect(await value("[out.textContent, modal.open]")).toEqual(["in out x", true]);
    await shop.do("press", { key: "Escape" });
    expect(await value("modal.open")).toBe(false);
    expect((await shop.do("press", { key: "PageDown" })).includes("a script cannot")).toBe(
      kind === "the user's tab",
    );
  });
});
