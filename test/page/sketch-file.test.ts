import { expect, test } from "bun:test";
import { parseSketch, toSketch } from "../../src/page/sketch/file.ts";

test("what a file leaves out is filled in, and it reads back as it was written", () => {
  const given = [
    { id: "a", type: "rectangle", x: 50, y: 50, width: -20, height: 10 },
    { id: "a", type: "arrow", points: [[0, 9], { x: 4, y: 1 }] },
  ];
  const { elements, settings } = parseSketch(`\ufeff${JSON.stringify({ elements: given })}\r\n`);
  expect(elements).toMatchObject([
    {
      x: 30,
      width: 20,
      strokeColor: "#1e1e1e",
      fillColor: "transparent",
      strokeWidth: 2,
      roughness: 1,
      opacity: 1,
    },
    { x: 0, y: 1, width: 4, height: 8 },
  ]);
  expect(elements[1]?.id).not.toBe("a");
  expect(parseSketch(toSketch(elements, settings))).toEqual({ elements, settings });
});

test.each([
  ["<svg>", "it is not JSON"],
  ["null", "it has no list of elements"],
  ['{"type": "excalidraw", "version": 2, "elements": []}', "a file of Excalidraw's"],
  ['{"version": 2, "elements": []}', "has version 2, and agnt reads version 1"],
  ['{"elements": [{"type": "toString"}]}', "element 1 is none of rectangle"],
  ['{"elements": [{"type": "ellipse", "x": 0, "y": 0, "width": 1e9}]}', "the width of element 1"],
])("%s is refused: %s", (text, reason) => {
  expect(() => parseSketch(text)).toThrow(reason);
});
