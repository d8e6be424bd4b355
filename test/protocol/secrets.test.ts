import { expect, test } from "bun:test";
import { maskBody, maskHeaders, maskUrl } from "../../src/protocol/secrets.ts";

test.each([
  [
    "application/json",
    '{"user":"kim","password":"a\\"b","n":{"accessToken":12}}',
    '{"user":"kim","password":"[redacted]","n":{"accessToken":"[redacted]"}}',
  ],
  ["application/json", '{"api_key": "cut short', '{"api_key": "[redacted]"'],
  [
    "application/json",
    '{"max_tokens":5,"passenger":"kim","compass":"n"}',
    '{"max_tokens":5,"passenger":"kim","compass":"n"}',
  ],
  [
    "application/x-www-form-urlencoded",
    "user%5Bpassword%5D=x&a=1&pass=y",
    "user%5Bpassword%5D=[redacted]&a=1&pass=[redacted]",
  ],
  ["multipart/form-data", 'x; name="token"\r\n\r\nabc\r\n--b', 'x; name="token"\r\n\r\n[redacted]\r\n--b'],
  [
    "text/html",
    '<input value="x" name="csrf_token"><input name=q value=y>',
    '<input value="[redacted]" name="csrf_token"><input name=q value=y>',
  ],
])("%s %s", (type, body, masked) => {
  expect(maskBody(body, type)).toBe(masked);
});

test("URLs lose passwords, and tokens in the query or the fragment", () => {
  expect(maskUrl("http://kim:pw@a.test/?q=1&token=x#id_token=y")).toBe(
    "http://kim:[redacted]@a.test/?q=1&token=[redacted]#id_token=[redacted]",
  );
});

test("headers lose credentials", () => {
  expect(
    maskHeaders({
      Authorization: "a",
      "set-cookie": "b",
      "x-api-key": "c",
      referer: "/?secret=d",
      accept: "e",
    }),
  ).toEqual({
    Authorization: "[redacted]",
    "set-cookie": "[redacted]",
    "x-api-key": "[redacted]",
    referer: "/?secret=[redacted]",
    accept: "e",
  });
});
