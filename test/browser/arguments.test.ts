import { expect, test } from "bun:test";
import { countTokens } from "gpt-tokenizer";
import { parseChord } from "../../src/browser/chromium/keys.ts";
import { toUrl } from "../../src/browser/chromium/navigation.ts";
import { findBrowser } from "../../src/browser/locate.ts";
import { DESTRUCTIVE_WORDS, isDestructive } from "../../src/browser/risk.ts";
import { listTools } from "../../src/mcp/listing.ts";

test.each([
  ["localhost:3000/a", "http://localhost:3000/a"],
  ["127.0.0.1:8080", "http://127.0.0.1:8080/"],
  ["shop.test:8080", "http://shop.test:8080/"],
  ["example.test/a", "https://example.test/a"],
  ["/cart?x=1", "http://localhost:1/cart?x=1"],
  ["about.html", "http://localhost:1/app/about.html"],
  ["about:blank", "about:blank"],
])("the url %s is %s", (given, url) => {
  expect(toUrl(given, () => "http://localhost:1/app/")).toBe(url);
});

test.each([
  ["ctrl+shift+K", ["Control", "Shift", "K"]],
  ["Control++", ["Control", "+"]],
  ["esc", ["Escape"]],
  ["A", ["A"]],
])("the chord %s is %j", (chord, keys) => {
  expect(parseChord(chord)).toEqual(keys as never);
});

test("a browser named by AGNT_CHROME is never swapped for another", () => {
  expect(findBrowser({ AGNT_CHROME: process.execPath })).toBe(process.execPath);
  expect(findBrowser({ ...Bun.env, AGNT_CHROME: "/no/such/chrome" })).toBeUndefined();
});

test("the destructive words are whole words, and the docs list them", async () => {
  expect(
    ["Delete row", "PAY now", "payment options", "the drop-down", "preset"].map((text) =>
      isDestructive(text),
    ),
  ).toEqual([true, true, false, false, false]);
  const docs = await Bun.file(new URL("../../docs/vision-click.md", import.meta.url)).text();
  expect(docs).toContain(DESTRUCTIVE_WORDS.join(", "));
});

test("the two tools take at most 1,050 tokens of the list", () => {
  const own = listTools(false).filter(({ name }) => name === "browser" || name === "vision_click");
  expect(countTokens(JSON.stringify(own))).toBeLessThanOrEqual(1050);
});
