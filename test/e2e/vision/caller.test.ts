import { describe, expect, test } from "bun:test";
import { useDriver } from "../browser/support.ts";
import { canvasPage, clickMagenta, MAGENTA, vision } from "./scenes.ts";

const browser = useDriver();
const PIN = { name: "pin", x: 300, y: 200, width: 30, height: 20 };
const open = (html: string) => browser.open(html);
const button = (name: string, style: string) =>
  `<button aria-label="${name}" onclick="got('${name}')" style="all:unset;position:absolute;width:30px;height:20px;${style}"></button>`;

test("the replies lead a model through capture and verify to the click", async () => {
  await open(canvasPage([PIN]));
  const first = await browser.mcp.call("vision_click", { target: "the pin" });
  expect(first.text).toMatch(
    /Nothing is clicked yet. Find "the pin" in this 1280×720 image.*\nThen call vision_click again .* capture_id "c\w+", bbox/,
  );
  expect(first.content[1]).toMatchObject({ type: "image", mimeType: "image/png" });

  const capture = await vision(browser, { double: true });
  const verify = await vision(browser, { ...capture.answer, reason: "pink" });
  expect(verify).toMatchObject({
    status: "verify",
    capture: {
      clip: { x: 175, y: 110, width: 280, height: 200 },
      width: 840,
      height: 600,
      targetId: "t1",
      dpr: 1,
    },
    candidate: {
      schemaVersion: "vision-candidate-v1",
      kind: "vision_bbox",
      point: { x: 315, y: 210 },
      confidence: 0.9,
      reason: "pink",
      riskFlags: [],
    },
  });
  expect(browser.received).toEqual([]);
  expect(await vision(browser, verify.answer)).toMatchObject({
    status: "clicked",
    method: "coordinate",
    point: { x: expect.closeTo(315, 0), y: expect.closeTo(210, 0) },
  });
  for (const spent of [verify, capture])
    expect((await vision(browser, spent.answer)).code).toBe("COMPUTER_OBSERVATION_STALE");
  expect(browser.received).toEqual(["pin", "pin", "pin twice"]);
});

test("a ref is preferred, by name or by where the box is", async () => {
  await open(`<button onclick="got('draft')">Save draft</button><button onclick="got('save')">Save</button>
    ${button("Star", `left:200px;top:200px;background:${MAGENTA}`)}`);
  expect(await vision(browser, { target: "the Save button" })).toMatchObject({
    status: "clicked",
    method: "ref",
  });
  expect(await clickMagenta(browser)).toMatchObject({ status: "clicked", method: "ref" });
  const near = { target: "the star icon", bbox: { x: 200, y: 222, width: 30, height: 20 } };
  expect(await vision(browser, { ...(await vision(browser, {})).answer, ...near })).toMatchObject({
    method: "ref",
  });
  const checked = await vision(browser, { target: "Star", verify_before_click: true });
  expect(checked.status).toBe("verify");
  await vision(browser, { target: "Star", ...checked.answer });
  expect(browser.received).toEqual(["save", "Star", "Star", "Star"]);
});

test.each([
  [{ region: "center-map" }, { x: 320, y: 86, width: 640, height: 518 }],
  [{ clip: { x: -100, y: -100, width: 550, height: 350 } }, { x: 0, y: 0, width: 450, height: 250 }],
])("a region, or a clip with a negative origin, keeps its basis: %j", async (area, clip) => {
  await open(canvasPage([{ ...PIN, x: 400 }]));
  expect((await vision(browser, area)).capture.clip).toEqual(clip);
  await clickMagenta(browser, area);
  expect(browser.received).toEqual(["pin"]);
});

test.each(["corner", "behind"])("an animation does not make a still target stale: %s", async (animate) => {
  await open(canvasPage([{ ...PIN, x: 50 }], { animate }));
  expect((await clickMagenta(browser)).status).toBe("clicked");
  expect(browser.received).toEqual(["pin"]);
});

test("a destructive target needs an assertion, a dry run stays dry, and a failed assertion is told", async () => {
  await open(canvasPage([PIN]) + button("Delete all", "left:0;top:0;background:#000"));
  const target = "the delete marker";
  expect((await vision(browser, { target })).code).toBe("COMPUTER_ASSERTION_REQUIRED");
  const onRef = { ...(await vision(browser, {})).answer, bbox: { x: 0, y: 0, width: 30, height: 20 } };
  expect((await vision(browser, onRef)).code).toBe("COMPUTER_ASSERTION_REQUIRED");
  expect((await clickMagenta(browser, { dry_run: true })).status).toBe("dry_run");
  expect(browser.received).toEqual([]);
  expect((await clickMagenta(browser, { target, expect_text: "Hit pin" })).status).toBe("clicked");
  expect((await clickMagenta(browser, { target, expect_text: "Gone" })).code).toBe(
    "COMPUTER_ASSERTION_FAILED",
  );
  expect(browser.received).toEqual(["pin", "pin"]);
});

describe.each(["capture", "verify"])("while the model looks at the %s image", (moment) => {
  const run = (code: string) => () => browser.eval(`${code}; 0`);
  test.each([
    ["a scroll", run("scrollBy(0, 40)")],
    [
      "a layout shift",
      run(`document.body.insertAdjacentHTML("afterbegin", '<div style="height:40px"></div>')`),
    ],
    ["a redraw", run("shapes[0].x += 40; draw()")],
    [
      "an invisible overlay",
      run(
        `document.body.insertAdjacentHTML("beforeend", '<div style="position:absolute;inset:0" onclick="got(1)"></div>')`,
      ),
    ],
    ["a reload", () => browser.do("reload")],
    ["a change of URL", run(`history.pushState(0, "", "?other")`)],
    ["a tab switch", async () => browser.do("new_tab", { url: await browser.eval("location.href") })],
  ])("%s stops the click", async (_, disturb) => {
    // The scroll and the shift each bring a lookalike to the very place of the target.
    const twins = [-40, 40].map((offset) => ({ ...PIN, name: "twin", y: PIN.y + offset }));
    await open(canvasPage([PIN, ...twins], { height: 1500 }));
    const first = await vision(browser, {});
    const answers = { capture: { ...first.answer, bbox: { x: 300, y: 200, width: 30, height: 20 } } };
    const crop = moment === "verify" && (await vision(browser, answers.capture));
    await disturb();
    const out = await vision(
      browser,
      crop ? { ...crop.answer, bbox: { x: 375, y: 270, width: 90, height: 60 } } : answers.capture,
    );
    expect(out.code).toBe("COMPUTER_OBSERVATION_STALE");
    expect(browser.received).toEqual([]);
    if (first.capture.targetId !== (await browser.json("snapshot")).targetId) await browser.do("tab_close");
  });
});

test.each(["view", "frameElement"])(
  "a %s that moves as the pointer arrives gets no click on the shape next to the target",
  async (moved) => {
    const shapes = canvasPage([PIN, { ...PIN, name: "twin", colour: "#00f", y: PIN.y - 20 }]);
    const page = `${shapes}<script>onpointermove = () => ${moved}.style.marginTop = "20px"</script>`;
    await open(
      `<iframe width="700" height="500" style="display:block;position:absolute" src="${browser.site.page(page)}"></iframe>`,
    );
    expect((await clickMagenta(browser)).status).toBe("refused");
    expect(browser.received).toEqual([]);
  },
);

test("a box read from an image that the client scaled down fails verification", async () => {
  await open(canvasPage([PIN]));
  const { answer } = await vision(browser, {});
  const crop = await vision(browser, { ...answer, bbox: { x: 240, y: 160, width: 24, height: 16 } });
  expect((await vision(browser, crop.answer)).code).toBe("COMPUTER_VERIFY_FAILED");
  expect(browser.received).toEqual([]);
});

test("a confidence that is missing, low or a percentage, or a box outside the image, is refused", async () => {
  await open(canvasPage([PIN]));
  const { answer } = await vision(browser, {});
  for (const confidence of [undefined, 0.74, 40])
    expect((await vision(browser, { ...answer, confidence })).code).toBe("COMPUTER_LOW_CONFIDENCE");
  const overhanging = { x: -100, y: 200, width: 830, height: 20 };
  expect((await vision(browser, { ...answer, bbox: overhanging })).code).toBe("COMPUTER_OUT_OF_BOUNDS");
  expect((await vision(browser, { ...answer, confidence: 0.5, min_confidence: 0.4 })).status).toBe("verify");
  expect(browser.received).toEqual([]);
});

test("a box is not snapped to an unrelated button nearby, nor to one under a canvas", async () => {
  await open(`${button("Help", "left:100px;top:122px;background:#ccc")}
    <div style="position:absolute;left:100px;top:100px;width:30px;height:20px;background:${MAGENTA}"></div>
    <script>addEventListener("click", ({ clientY }) => got("at " + clientY))</script>`);
  await clickMagenta(browser);
  expect(browser.received).toEqual(["at 110"]);

  await open(button("Pin", "left:300px;top:200px;z-index:-1") + canvasPage([PIN]));
  expect((await clickMagenta(browser, { target: "Pin" })).method).toBe("coordinate");
  expect(browser.received).toEqual(["pin"]);
});

test('two lookalikes are refused, and "Save" does not take "Save draft"', async () => {
  await open(
    `<body onclick="got('click')"><button>Save draft</button><ul><li>Ann <button>Edit</button><li>Bob <button>Edit</button></ul>`,
  );
  expect((await vision(browser, { target: "Edit" })).message).toMatch(
    /^COMPUTER_TARGET_AMBIGUOUS.*\n.*in "Ann"\n.*in "Bob"/,
  );
  const save = await vision(browser, { target: "Save" });
  expect(save.status).toBe("capture");
  const pointed = await vision(browser, {
    ...save.answer,
    target: "Save",
    bbox: { x: 10, y: 9, width: 70, height: 18 },
  });
  expect(pointed).toMatchObject({
    status: "verify",
    message: expect.stringContaining('button "Save draft"'),
  });
  expect(browser.received).toEqual([]);
});

test("a click never lands on a cookie banner that the target shows through", async () => {
  await open(
    `${canvasPage([PIN])}<div id="cookies" style="position:fixed;inset:0;background:#0001" onclick="got('accepted')">We use cookies</div>`,
  );
  expect((await clickMagenta(browser)).message).toMatch(/^COMPUTER_TARGET_COVERED.*We use cookies/);
  expect(browser.received).toEqual([]);
});

test("a node that now holds another row is refused, though it looks the same", async () => {
  await open(`<ul><li><b id="who" style="display:inline-block;width:200px">Ann</b><button onclick="got(who.textContent)"
    style="all:unset;padding:9px;background:${MAGENTA}"></button></ul>`);
  expect((await clickMagenta(browser, {}, () => browser.eval("who.textContent = 'Bob'"))).code).toBe(
    "COMPUTER_OBSERVATION_STALE",
  );
  expect(browser.received).toEqual([]);
});
