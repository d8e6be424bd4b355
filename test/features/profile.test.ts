import { expect, test } from "bun:test";
import { chainsIn, shareOut } from "../../src/features/profile/causes.ts";
import { remainderNote } from "../../src/features/profile/findings.ts";
import { compare } from "../../src/features/profile/history.ts";

const spans = (text: string) =>
  text.split(" ").map((pair) => ({ start: Number(pair.split("-")[0]), end: Number(pair.split("-")[1]) }));

test.each([
  ["one after another", "0-100 105-200 210-300", [3]],
  ["side by side", "0-100 2-110 4-90", []],
  ["with a pause between", "0-100 900-1000", []],
  ["with one link that is nearly all of it", "0-900 905-950", []],
  ["beside another request", "0-100 5-500 105-200", [2]],
])("requests %s", (_, given, lengths) => {
  expect(chainsIn(spans(given)).map(({ length }) => length)).toEqual(lengths);
});

test("no time counts twice, outside the window, or for agnt", () => {
  const { causes, totalMs } = shareOut(
    [
      { kind: "query", what: "query", claims: spans("20-50") },
      { kind: "agnt", what: "agnt", claims: spans("90-100") },
      { kind: "request", what: "request", claims: spans("0-300") },
    ],
    { start: 0, end: 100 },
  );
  expect([totalMs, causes.map(({ what, ms }) => [what, ms])]).toEqual([
    90,
    [
      ["request", 60],
      ["query", 30],
    ],
  ]);
});

test.each([
  [1000, 1150, 0, "no difference beyond the noise"],
  [20, 70, 0, "no difference beyond the noise"],
  [1000, 500, 600, "no difference beyond the noise"],
  [1000, 500, 100, "LCP 1.00 s → 500 ms"],
])("from %d to %d ms with a spread of %d: %s", (before, now, spread, verdict) => {
  const figure = { name: "LCP", unit: "ms" } as const;
  expect(compare([{ ...figure, value: before, spread }], [{ ...figure, value: now }])).toBe(
    `Since the last profile: ${verdict}.`,
  );
});

test.each([
  ["library", 400, "The largest part, 400 ms: the page runs chart.js."],
  ["library", 90, undefined],
  ["development build", 400, undefined],
] as const)("where nothing is to blame, a %s that takes %d ms is told as %p", (kind, ms, note) => {
  expect(remainderNote([{ kind, what: "the page runs chart.js", ms, share: 1 }])).toBe(note);
});
