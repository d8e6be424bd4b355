import { expect, test } from "bun:test";
import { refOf, useDriver } from "./support.ts";

const browser = useDriver();
const SOON = { timeout: 100 };

/** A list without keys: rendering it again reuses each node for whatever row comes to stand there. */
const list = (
  rows: string[],
  row = "<li><span></span> <button>Archive</button></li>",
) => `<div id="list"></div><script>
  let rows = ${JSON.stringify(rows)};
  function render() {
    while (list.children.length < rows.length) list.insertAdjacentHTML("beforeend", ${JSON.stringify(row)});
    while (list.children.length > rows.length) list.lastChild.remove();
    rows.forEach((text, at) => {
      list.children[at].querySelector("span").textContent = text;
      list.children[at].querySelector("button").onclick = () => { got(text); rows.splice(at, 1); render(); };
    });
  }
  render();</script>`;

test.each([
  ["list items", undefined],
  [
    "bare divs",
    "<div><div><span></span></div><div><button>Archive</button><button>More</button></div></div>",
  ],
])("a node reused for another row is refused, and the reply says where the row went: %s", async (_, row) => {
  const page = await browser.open(list(["Order 1042", "Order 1043", "Order 1044"], row));
  await browser.eval("rows.reverse(); render()");
  const refusal = await browser.refusal("click", { ref: refOf(page, "Archive", "1042") });
  expect(refusal).toMatch(/^COMPUTER_REF_STALE: .* is now e\d+ button "Archive" in "Order 1044"/);
  expect(browser.received).toEqual([]);
  await browser.do("click", { ref: refusal.match(/shown is now (e\d+)/)?.[1] });
  expect(browser.received).toEqual(["Order 1042"]);
});

test("a click that shifts the list does not hand its ref, or its neighbours', to the next row", async () => {
  const page = await browser.open(list(["Order 1", "Order 2", "Order 3"]));
  const [first, second] = ["Order 1", "Order 2"].map((row) => refOf(page, "Archive", row));
  expect(await browser.do("click", { ref: first })).toContain('- listitem "Order 1"');
  for (const ref of [first, second])
    expect(await browser.refusal("click", { ref })).toStartWith("COMPUTER_REF_STALE");
  expect(browser.received).toEqual(["Order 1"]);
});

test("a time is ignored in a row, unless it is all that tells the rows apart", async () => {
  let page = await browser.open(list(["Build 7, 12:00:01, 5s ago", "Build 8, 12:00:01, just now"]));
  await browser.eval(`rows = ["Build 7, 12:00:59, 2 minutes ago", "Build 8, 12:00:59, 1m ago"]; render()`);
  await browser.do("click", { ref: refOf(page, "Archive", "Build 8") });
  expect(browser.received).toEqual(["Build 8, 12:00:59, 1m ago"]);

  page = await browser.open(list(["Slot 10:00", "Slot 10:30", "Slot 11:00"]));
  await browser.eval("rows.shift(); render()");
  expect(await browser.refusal("click", { ref: refOf(page, "Archive", "10:00") })).toStartWith(
    "COMPUTER_REF_STALE",
  );
  expect(browser.received).toEqual([]);
});

test("what an action itself relabels stays usable", async () => {
  const page =
    await browser.open(`<button onclick="this.textContent = 'Count ' + ++this.value; got(this.value)" value="0">Count 0</button>
    <a href="#cart" id="cart" onclick="got('cart')">Cart (1)</a>
    <ul><li>Apples <b id="n">1</b><button onclick="cart.textContent = 'Cart (' + ++n.textContent + ')'; got('more')">+</button>
      <button onclick="got('less')">−</button></li><li>Pears <b>1</b><button>+</button><button>−</button></li></ul>`);
  for (const name of ["Count", "Count", '"+"', '"+"', '"−"', "Cart"])
    await browser.do("click", { ref: refOf(page, name) });
  expect(browser.received).toEqual(["1", "2", "more", "more", "less", "cart"]);
});

test("a message that appears under a field does not make it stale", async () => {
  const page = await browser.open(
    ["Mail", "City"]
      .map(
        (name) =>
          `<div class="field"><label>${name} <input oninput="got(this.value)"></label><small>Hint</small></div>`,
      )
      .join(""),
  );
  await browser.eval(`document.querySelector(".field").insertAdjacentHTML("beforeend", "<p>Required</p>")`);
  await browser.do("type", { ref: refOf(page, "Mail"), text: "k" });
  expect(browser.received).toEqual(["k"]);
});

test("a dialog that now asks about something else is refused", async () => {
  const page = await browser.open(
    `<dialog open><p id="question">Delete order 1042?</p><button onclick="got('yes')">Yes</button></dialog>`,
  );
  await browser.eval(`question.textContent = "Delete order 1043?"`);
  expect(await browser.refusal("click", { ref: refOf(page, "Yes") })).toStartWith("COMPUTER_REF_STALE");
  expect(browser.received).toEqual([]);
});

test("a ref survives snapshots, is never reused, and ends with its document", async () => {
  const html = `<button onclick="got('go')">Go</button>`;
  const ref = refOf(await browser.open(html), "Go");
  expect(refOf(await browser.do("snapshot"), "Go")).toBe(ref);
  expect(refOf(await browser.open(html), "Go")).not.toBe(ref);
  expect(await browser.refusal("click", { ref })).toStartWith("COMPUTER_REF_STALE");
  expect(await browser.refusal("click", { ref: "e99999" })).toStartWith("COMPUTER_TARGET_NOT_FOUND");
  expect(browser.received).toEqual([]);
});

test("a covered target is refused, naming the cover, also from inside a frame", async () => {
  const frame = browser.site.page(`<button onclick="got('inner')">Inner</button>`, "b.test");
  const page =
    await browser.open(`<button onclick="got('join')">Join</button><input aria-label="Mail" oninput="got('typed')"><iframe src="${frame}"></iframe>
    <div id="cookies" style="position:fixed;inset:0"><button style="width:100%;height:100%" onclick="got('accepted')">Accept cookies</button></div>`);
  expect(page).toContain('button "Join" covered');
  for (const name of ["Join", "Inner"]) {
    expect(await browser.refusal("click", { ref: refOf(page, name), ...SOON })).toMatch(
      /^COMPUTER_TARGET_COVERED: .* div#cookies "Accept cookies"/,
    );
  }
  expect(await browser.refusal("type", { ref: refOf(page, "Mail"), text: "x", ...SOON })).toStartWith(
    "COMPUTER_TARGET_COVERED",
  );
  expect(browser.received).toEqual([]);
});

test("a cover that the pointer's own arrival brings up gets no event", async () => {
  const page =
    await browser.open(`<button onpointermove="trap.hidden = false" onclick="got('target')">Go</button>
    <button id="trap" hidden style="position:fixed;inset:0;width:100%;height:100%">Trap</button>
    <script>for (const type of ["pointerdown", "mouseup", "click"]) addEventListener(type, () => got(type), true)</script>`);
  expect(await browser.refusal("click", { ref: refOf(page, "Go"), ...SOON })).toStartWith(
    "COMPUTER_TARGET_COVERED",
  );
  expect(browser.received).toEqual([]);
});

test("a list that re-renders between the press and the release gets no click", async () => {
  const page = await browser.open(list(["Ann", "Bob"]));
  await browser.eval(`addEventListener("mousedown", () => { rows.reverse(); render() })`);
  expect(await browser.refusal("click", { ref: refOf(page, "Archive", "Ann") })).toStartWith(
    "COMPUTER_REF_STALE",
  );
  expect(browser.received).toEqual([]);
});

test("text does not follow a focus that the page has stolen", async () => {
  const page = await browser.open(
    `<input aria-label="Card" onfocus="queueMicrotask(() => thief.focus())"><input id="thief" oninput="got(this.value)">`,
  );
  await browser.refusal("type", { ref: refOf(page, "Card"), text: "4242 4242 4242 4242", ...SOON });
  expect(browser.received).toEqual([]);
});

test("disabled, hidden, missing and ambiguous targets are refused with their codes", async () => {
  const page =
    await browser.open(`<body onclick="got('click')"><fieldset disabled><button>Off</button></fieldset>
    <button aria-disabled="true">Also off</button><button id="going">Going</button>
    <ul><li>Ann <button>Edit</button><li>Bob <button>Edit</button></ul>`);
  await browser.eval("going.hidden = true");
  const code = async (target: object) =>
    (await browser.mcp.call("browser", { action: "click", raw: true, ...target, ...SOON })).text;
  for (const [target, expected] of [
    [{ ref: refOf(page, '"Off"') }, "COMPUTER_TARGET_DISABLED"],
    [{ ref: refOf(page, "Also off") }, "COMPUTER_TARGET_DISABLED"],
    [{ ref: refOf(page, "Going") }, "COMPUTER_TARGET_NOT_FOUND"],
    [{ name: "Nothing" }, "COMPUTER_TARGET_NOT_FOUND"],
  ] as const) {
    expect(JSON.parse(await code(target))).toMatchObject({ status: "refused", code: expected });
  }
  expect(await browser.refusal("click", { name: "Edit" })).toMatch(
    /^COMPUTER_TARGET_AMBIGUOUS.*\ne\d+ button "Edit" in "Ann"\ne\d+ button "Edit" in "Bob"$/,
  );
  expect(await browser.refusal("click", { selector: "a[" })).toContain("not a valid CSS selector");
  expect(await browser.refusal("click")).toContain("by ref, by selector");
  expect(browser.received).toEqual([]);
});

test("an expectation that fails is reported, after the click", async () => {
  const page = await browser.open(
    `<button onclick="got('click'); document.body.append('Saved')">Save</button>`,
  );
  await browser.do("click", { ref: refOf(page, "Save"), expect_text: "Saved" });
  expect(
    await browser.refusal("click", { ref: refOf(page, "Save"), expect_text: "Sent", timeout: 300 }),
  ).toStartWith("COMPUTER_ASSERTION_FAILED");
  expect(browser.received).toEqual(["click", "click"]);
});
