import { expect, test } from "bun:test";
import { decode } from "fast-png";
import { installGemini, MockModel } from "../../support/gemini.ts";
import { useDriver } from "../browser/support.ts";
import { canvasPage, findMagenta } from "./scenes.ts";

const browser = useDriver();

test("the real Gemini CLI sends the capture to its model, which can read a file and do nothing else", async () => {
  using model = new MockModel((turn) => {
    const data = /"data":"([^"]+)"/.exec(JSON.stringify(turn))?.[1];
    if (!data) return [{ functionCall: { name: "read_file", args: { file_path: "capture.png" } } }];
    const png = Buffer.from(data, "base64");
    const [image, { x = 0, y = 0, width = 0, height = 0 } = {}] = [decode(png), findMagenta(png)];
    const box_2d = [
      y / image.height,
      x / image.width,
      (y + height) / image.height,
      (x + width) / image.width,
    ];
    return [
      {
        text: JSON.stringify([{ box_2d: box_2d.map((share) => Math.round(share * 1000)), confidence: 0.9 }]),
      },
    ];
  });
  installGemini(browser.sandbox, model);
  await browser.open(canvasPage([{ name: "pin", x: 300, y: 200, width: 30, height: 20 }]));
  await browser.sandbox.json(["browser", "vision-click", "the pin", "--provider", "gemini"]);
  expect(browser.received).toEqual(["pin"]);
  const offered = model.requests.flatMap(({ tools = [] }) =>
    tools.flatMap((tool) => tool.functionDeclarations ?? []),
  );
  expect([...new Set(offered.map(({ name }) => name))]).toEqual(["read_file"]);
});
