import { expect, test } from "bun:test";
import { seeded } from "../../support/random.ts";
import { refOf, useDriver } from "./support.ts";

const browser = useDriver();
const ROUNDS = 90;

const LAYOUTS = [
  {
    list: "<table><tbody id=list></tbody></table>",
    row: "<tr><td class=name></td><td><button></button><button></button></td></tr>",
  },
  { list: "<ul id=list></ul>", row: "<li><span class=name></span> <button></button><button></button></li>" },
  {
    list: "<div id=list></div>",
    row: "<div><p><b class=name></b></p><p><button></button><button></button></p></div>",
  },
];

/** Nodes are reused by position, as in a list without keys. Every click says what it meant at that moment. */
const page = ({
  list,
  row,
}: (typeof LAYOUTS)[number]) => `${list}<div id="cover" hidden style="position:fixed;inset:0"></div><script>
  let rows, labels;
  function render() {
    while (list.children.length < rows.length) list.insertAdjacentHTML("beforeend", ${JSON.stringify(row)});
    while (list.children.length > rows.length) list.lastChild.remove();
    rows.forEach((name, at) => {
      list.children[at].querySelector(".name").textContent = name;
      list.children[at].querySelectorAll("button").forEach((button, place) => {
        button.textContent = labels[place];
        button.meaning = labels[place] + " " + name;
      });
    });
  }
  function reset() {
    [rows, labels] = [["Order 1041", "Order 1042", "Order 1043", "Order 104", "Order 1042 b"], ["Save", "Save draft"]];
    [cover.hidden, list.style.translate, window.onpointermove, window.onmousedown] = [true, "", null, null];
    render();
  }
  addEventListener("click", ({ target }) => got(target.meaning ?? "something else"));
  reset();</script>`;

const DISTURBANCES: Record<string, (at: number) => string> = {
  nothing: () => "0",
  shift: () => `list.style.translate = "0 22px"`,
  shuffle: (at) => `rows.push(...rows.splice(0, ${at + 1})); render()`,
  remove: (at) => `rows.splice(${at}, 1); render()`,
  insert: (at) => `rows.splice(${at}, 0, "Order 9"); render()`,
  rename: (at) => `rows[${at}] += "0"; render()`,
  relabel: () => "labels.reverse(); render()",
  rebuild: () => "list.replaceChildren(); rows.reverse(); render()",
  cover: () => "cover.hidden = false",
};

/** A disturbance strikes before the call, or as late as a page can make it. */
const MOMENTS = [
  (code: string) => code,
  (code: string) => code,
  (code: string) => `onpointermove = () => { onpointermove = null; ${code} }; 0`,
  (code: string) => `onmousedown = () => { onmousedown = null; ${code} }; 0`,
];

test("however the page changes between snapshot and click, nothing but the chosen element is clicked", async () => {
  const random = seeded(4);
  const tally = { clicked: 0, refused: 0 };
  for (const layout of LAYOUTS) {
    await browser.open(page(layout));
    for (let round = 0; round < ROUNDS / LAYOUTS.length; round++) {
      await browser.eval("reset()");
      const snapshot = await browser.do("snapshot", { interactive: true });
      const [label, row] = [
        random.pick(["Save", "Save draft"]),
        random.pick(["Order 1041", "Order 1042", "Order 104"]),
      ];
      const [name, disturb] = random.pick(Object.entries(DISTURBANCES));
      const code = random.pick(MOMENTS)(disturb(random.between(0, 3)));
      await browser.eval(code);
      browser.site.received = [];
      const reply = await browser.mcp.call("browser", {
        action: "click",
        ref: refOf(snapshot, `"${label}" in "${row}"`),
        timeout: 50,
      });

      const expected = reply.isError || reply.text.includes("but no click") ? [] : [`${label} ${row}`];
      expect(browser.received, `${code} gave ${reply.text}`).toEqual(expected);
      if (name === "nothing") expect(reply.isError, reply.text).toBe(false);
      tally[reply.isError ? "refused" : "clicked"]++;
    }
  }
  expect(tally.clicked).toBeGreaterThan(ROUNDS / 5);
  expect(tally.refused).toBeGreaterThan(ROUNDS / 5);
});
