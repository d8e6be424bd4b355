import { expect, test } from "bun:test";
import { CALLER } from "../../src/features/profile/callers.ts";
import { chainsIn, shareOut } from "../../src/features/profile/causes.ts";
import { remainderNote } from "../../src/features/profile/findings.ts";
import { compare } from "../../src/features/profile/history.ts";
import { leadingTo } from "../../src/features/profile/page-waits.ts";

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

test.each([
  ["just before the content", "0-500", "", [0]],
  ["long before it", "0-200", "", []],
  ["that outlasts it", "0-900", "", []],
  ["before the request that brings it", "0-200", "205-490", [0]],
  ["before a request that brings nothing", "0-100", "105-200", []],
  ["after another wait", "0-250 255-500", "", [0, 255]],
])("a wait %s", (_, waits, others, starts) => {
  expect(leadingTo([510], spans(waits), others ? spans(others) : []).map(({ start }) => start)).toEqual(
    starts,
  );
});

test.each([
  ["at search (http://localhost:5173/src/App.jsx?t=1:12:5)", "http://localhost:5173/src/App.jsx?t=1:12:5"],
  ["at webpack-internal:///./app/page.js:7:1", "webpack-internal:///./app/page.js:7:1"],
  ["at ping (http://localhost:5173/@vite/client:90:3)", undefined],
  ["at http://localhost:5173/__devtool_/core.js:1:9", undefined],
])("the caller in a stack that goes on %s", (frame, caller) => {
  const stack = `Error\n    at stackHere (agnt://page/profile.js:1:20)\n    ${frame}`;
  expect(CALLER.exec(stack)?.[0]).toBe(caller);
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
