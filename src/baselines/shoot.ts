import type { BrowserPool } from "../browser/pool.ts";
import { withQuietPage } from "../browser/quiet-page.ts";
import { bundlePage } from "../platform/bundle-page.ts" with { type: "macro" };
import type { Caller } from "../protocol/call.ts";
import { Failure } from "../protocol/failure.ts";
import type { Box, Size } from "../protocol/page-engine.ts";

const STILL_SCRIPT: string = bundlePage("capture/still.ts", "cjs");
const TIMEOUT_MS = 15_000;
const SETTLE_MS = 5000;
const MAX_HEIGHT = 8000;

export interface Shot {
  png: Uint8Array;
  masked: Box[];
  /** Selectors of what lies in each region, while the page is still open. */
  elementsIn(regions: Box[]): Promise<string[][]>;
}

/** A picture of the whole page, once it holds still. */
export function shoot<Result>(
  pool: BrowserPool,
  caller: Caller,
  { url, viewport, mask }: { url: string; viewport: Size; mask: readonly string[] },
  use: (shot: Shot) => Promise<Result>,
): Promise<Result> {
  return withQuietPage(pool, caller, { url, ...viewport, timeoutMs: TIMEOUT_MS }, async ({ tab, run }) => {
    const { status } = tab.state;
    if (status === 502) throw new Failure(`${url} answered 502, so its server is down. Start it, and retry.`);
    const { height, masked } = await run<{ height: number; masked: Box[] }>(
      STILL_SCRIPT,
      "holdStill",
      mask,
      SETTLE_MS,
    );
    const png = await tab.photograph(
      { x: 0, y: 0, width: viewport.width, height: Math.min(height, MAX_HEIGHT) },
      1,
    );
    return use({ png, masked, elementsIn: (regions) => run(STILL_SCRIPT, "elementsIn", regions) });
  });
}
