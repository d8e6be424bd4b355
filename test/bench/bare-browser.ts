// The least that Chromium needs for an action whose effect is seen: the input, a frame, and a read. It has no MCP,
// no daemon and none of agnt's checks, so a tool that tells what an action did cannot be faster.
import type { Page } from "puppeteer-core";

const FRAME = "new Promise(requestAnimationFrame)";

/**
 * What a table's refs need if a click on them is to be checked: the rows in view, what is shown in them and where,
 * the text that styles add to a name, whether each control is covered, and the labels of all controls, to know the
 * lookalikes.
 */
const READS = `{
  const rows = [...document.querySelectorAll("tr")].filter((row) => row.getBoundingClientRect().y < innerHeight);
  const shown = rows.flatMap((row) => [...row.querySelectorAll("*")]).map((element) => {
    const { display, visibility, opacity, cursor } = getComputedStyle(element);
    const { x, y } = element.getBoundingClientRect();
    const isFree = element.matches("a,button") && document.elementFromPoint(x + 2, y + 2) === element;
    const added = ["::before", "::after"].map((part) => getComputedStyle(element, part).content);
    return [element.checkVisibility(), display, visibility, opacity, cursor, isFree, element.textContent, added];
  });
  const hosts = [...document.querySelectorAll("*")].filter((element) => element.shadowRoot);
  const labels = Map.groupBy(document.querySelectorAll("a,button"), (one) => one.ariaLabel ?? one.textContent);
  JSON.stringify([shown, hosts.length, labels.size]);
}`;

export async function bareBrowser(page: Page) {
  const session = await page.createCDPSession();
  const evaluate = async (expression: string) =>
    (await session.send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true })).result
      .value;
  const { result } = await session.send("Runtime.evaluate", { expression: "document" });
  return {
    /** `effect` is a promise that is made in the page before the click. */
    async click(selector: string, effect: string) {
      const point = await evaluate(`{ window.effect = ${effect};
        const { x, y } = document.querySelector("${selector}").getBoundingClientRect(); ({ x: x + 4, y: y + 4 }) }`);
      await session.send("Input.dispatchMouseEvent", { type: "mouseMoved", ...point });
      await Promise.all(
        (["mousePressed", "mouseReleased"] as const).map((type) =>
          session.send("Input.dispatchMouseEvent", { type, button: "left", clickCount: 1, ...point }),
        ),
      );
      await evaluate(`effect.then(() => ${FRAME})`);
    },
    async fill(selector: string, text: string) {
      const field = `document.querySelector("${selector}")`;
      await evaluate(`${field}.focus(), ${field}.select()`);
      await session.send("Input.insertText", { text });
      if ((await evaluate(`${FRAME}.then(() => ${field}.value)`)) !== text)
        throw new Error("The field was not filled.");
    },
    /** Finds the listeners and the closed shadow roots, and reads from the page what `READS` does. */
    async snapshot() {
      const { objectId = "" } = result;
      await Promise.all([
        session.send("DOM.getOuterHTML", { objectId, includeShadowDOM: true }),
        session.send("DOMDebugger.getEventListeners", { objectId, depth: -1, pierce: true }),
        evaluate(READS),
      ]);
    },
  };
}
