import { expect, test } from "bun:test";
import { launchFirefox } from "../support/firefox.ts";
import { connected } from "../support/proxied.ts";
import { openShop } from "../support/shops.ts";
import { eventually } from "../support/until.ts";

test("in Firefox errors have their lines, exec runs, and the panel's keys reach only the panel", async () => {
  await using shop = await openShop("vite-shop");
  await using browser = await launchFirefox(shop.box.env);
  const exec = async (code: string) => (await shop.agent.json("proxy", { action: "exec", code })).result;
  const page = await browser.newPage();
  await page.goto(shop.url);
  await connected(page);

  await page.locator("#total").click();
  await page.click("#order");
  await eventually(async () =>
    expect((await shop.agent.json("get_errors", { raw: true })).errors).toMatchObject([
      { source: "proxy:http", location: "src/App.jsx:13:11" },
      { source: "browser:js", location: "src/App.jsx:9:11" },
    ]),
  );
  expect(await exec("__devtool.getElementInfo('#total')")).toMatchObject({ source: "src/App.jsx:22" });

  await exec(
    "window.heard = 0; addEventListener('keydown', () => heard++, true); __devtool.indicator.togglePanel()",
  );
  await page.waitForFunction("document.activeElement !== document.querySelector('#order')");
  await page.keyboard.type("Make it blue");
  await page.keyboard.down("Control");
  await page.keyboard.press("Enter");
  expect(await shop.agent.text("inbox", { action: "wait" })).toContain("Make it blue");
  expect(await exec("heard")).toBe(0);
});
