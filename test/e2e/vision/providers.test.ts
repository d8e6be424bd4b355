import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { isRunning } from "../../support/processes.ts";
import { AGNT } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";
import { useDriver } from "../browser/support.ts";
import { canvasPage } from "./scenes.ts";

const browser = useDriver();
const { sandbox } = browser;
const label = (text: string, x: number, y: number, colour = "#dde", ink = "#000") => ({
  name: text,
  text,
  x,
  y,
  width: 130,
  height: 36,
  colour,
  ink,
});
const SHOP = [
  label("Checkout", 60, 100, "#1d4ed8", "#fff"),
  label("Checkout later", 260, 100),
  label("Cancel", 60, 200),
];

async function visionClick(args: string[], env?: Record<string, string>) {
  return JSON.parse((await sandbox.cli(["browser", "vision-click", ...args, "--json"], { env })).stdout);
}

test.each([
  ["at a pixel ratio of 1", 1, (page: string) => page],
  [
    "at a pixel ratio of 2, scrolled",
    2,
    (page: string) => `<div style="height:900px"></div>${page}<script>scrollTo(0, 700)</script>`,
  ],
  [
    "inside a frame of another site",
    1,
    (page: string) =>
      `<iframe style="margin:90px" width="620" height="420" src="${browser.site.page(page, "b.test")}"></iframe>`,
  ],
])("ocr clicks a word drawn in a canvas %s", async (_, dpr, wrap) => {
  await browser.open("");
  await browser.do("resize", { width: 900, height: 600, dpr });
  await browser.open(wrap(canvasPage(SHOP)));
  expect(await visionClick(["Checkout", "--provider", "ocr"])).toMatchObject({
    status: "clicked",
    method: "coordinate",
  });
  expect(browser.received).toEqual(["Checkout"]);
});

test("ocr refuses two lookalikes, and a word that is only part of a label", async () => {
  await browser.open(
    canvasPage([
      label("Open", 60, 100),
      label("Open", 260, 100, "#222", "#fff"),
      label("Save draft", 60, 200),
    ]),
  );
  expect((await visionClick(["Open"], { AGNT_VISION: "ocr" })).code).toBe("COMPUTER_TARGET_AMBIGUOUS");
  expect((await visionClick(["Save"], { AGNT_VISION: "ocr" })).code).toBe("COMPUTER_TARGET_NOT_FOUND");
  expect(browser.received).toEqual([]);
});

test("a bundle's screenshot serves as the capture, also for agbrowse-vision-click", async () => {
  await browser.open(canvasPage(SHOP));
  sandbox.write({
    "bundle.json": JSON.stringify(await sandbox.json(["browser", "observe-bundle", "--screenshot"])),
  });
  const program = join(sandbox.root, "agbrowse-vision-click");
  symlinkSync(AGNT, program);
  const child = Bun.spawn([program, "Cancel", "--bundle", "bundle.json", "--provider", "ocr"], {
    cwd: sandbox.project,
    env: sandbox.env,
  });
  expect(await child.stdout.text()).toStartWith('Clicked "Cancel" at');
  expect(browser.received).toEqual(["Cancel"]);
  expect((await visionClick(["Cancel", "--prepare-stable"])).capture).toMatchObject({
    viewport: { width: 1440, height: 900 },
    width: 1280,
  });
});

test("a command gets the image and the description as arguments, never as code", async () => {
  await browser.open(canvasPage([{ name: "pin", x: 100, y: 100, width: 20, height: 20 }]));
  sandbox.write({
    "find.ts": `import { findMagenta } from ${JSON.stringify(join(import.meta.dir, "scenes.ts"))};
      await Bun.write("asked", Bun.argv[3]);
      console.log(JSON.stringify({ candidates: [{ bbox: findMagenta(await Bun.file(Bun.argv[2]).bytes()), confidence: 1 }] }));`,
  });
  const target = 'the "pin" $(echo x)';
  expect(
    (
      await visionClick([target, "--provider", "command"], {
        AGNT_VISION_COMMAND: `${process.execPath} find.ts`,
      })
    ).status,
  ).toBe("clicked");
  expect(await Bun.file(join(sandbox.project, "asked")).text()).toBe(target);
  expect(browser.received).toEqual(["pin"]);
});

test("a provider that is missing, slow, failing or senseless fails as one, and nothing is left running", async () => {
  await browser.open(canvasPage(SHOP));
  const { id } = await browser.json("screenshot");
  const failure = async (env: Record<string, string>, ...args: string[]) => {
    const { code, message } = await visionClick(["the pin", ...args], { AGNT_VISION: "command", ...env });
    expect(code).toBe("COMPUTER_PROVIDER_FAILED");
    return message;
  };
  expect(await failure({})).toContain("AGNT_VISION_COMMAND is not set");
  expect(await failure({ PATH: sandbox.project }, "--provider", "ocr")).toContain(
    "apt install tesseract-ocr",
  );
  expect(await failure({ AGNT_VISION_COMMAND: "echo broken >&2; exit 3;" })).toContain(
    'exited with 3: "broken"',
  );
  expect(await failure({ AGNT_VISION_COMMAND: "echo I see a cat; true" })).toContain(
    'answered "I see a cat"',
  );
  expect(
    await failure(
      { AGNT_VISION_COMMAND: "sleep 600 & echo $! > pid; wait; true" },
      "--timeout",
      "4s",
      "--capture-id",
      id,
    ),
  ).toContain("did not answer");
  const pid = Number(await Bun.file(join(sandbox.project, "pid")).text());
  await until(() => !isRunning(pid));
  expect(browser.received).toEqual([]);
});
