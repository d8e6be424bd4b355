import { expect, test } from "bun:test";
import { defaultPort, isLocalName } from "../../src/proxy/addresses.ts";

test("the default port derives from the target", () => {
  expect(defaultPort("http://localhost:3000")).toBe(45849);
  expect(defaultPort("http://localhost:5173/")).toBe(31710);
});

test("only this machine's own names are local", () => {
  expect(["localhost", "a.b.localhost", "127.0.0.2", "[::1]"].every(isLocalName)).toBe(true);
  expect(["localhost.evil.test", "notlocalhost", "127.0.0.1.evil.test", "0.0.0.0"].some(isLocalName)).toBe(
    false,
  );
});
