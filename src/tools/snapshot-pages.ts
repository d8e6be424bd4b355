import { type Shot, shoot } from "../baselines/shoot.ts";
import { UsageFailure } from "../protocol/failure.ts";
import type { Size } from "../protocol/page-engine.ts";
import type { InputOf } from "../protocol/tool.ts";
import type { snapshotTool } from "../protocol/tools/snapshot.ts";
import { type PageAddress, pageAddress, pathOf } from "./page-address.ts";
import type { ToolContext } from "./tool.ts";

const USUAL_VIEWPORT: Size = { width: 1280, height: 720 };

export interface WantedPage extends PageAddress {
  viewport: Size;
  screenshot_data?: string;
}

/** Pages pair by path and viewport, since a port may differ from one day to the next. */
export function pairingKey({ url, viewport }: { url: string; viewport: Size }): string {
  return `${pathOf(url).replace(/[?&]__devtool_key=[^&#]*/, "")} at ${viewport.width}×${viewport.height}`;
}

export function wantedPages(
  { pages, proxy_id }: InputOf<typeof snapshotTool>,
  context: ToolContext,
): WantedPage[] {
  if (!pages?.length) return [{ ...pageAddress(undefined, proxy_id, context), viewport: USUAL_VIEWPORT }];
  const wanted = pages.map(({ url, viewport = USUAL_VIEWPORT, screenshot_data }) =>
    screenshot_data
      ? { url, viewport, screenshot_data }
      : { ...pageAddress(url, proxy_id, context), viewport },
  );
  const twice = wanted.map(pairingKey).find((key, at, keys) => keys.indexOf(key) !== at);
  if (twice) throw new UsageFailure(`pages has ${twice} twice. Leave one out.`);
  return wanted;
}

/** Hands `use` the caller's own picture of the page, or one that the managed browser takes. */
export async function withShot<Result>(
  { url, viewport, proxy, screenshot_data }: WantedPage,
  mask: readonly string[],
  { services, caller }: ToolContext,
  use: (shot: Shot) => Promise<Result>,
): Promise<Result> {
  if (screenshot_data) {
    if (mask.length > 0)
      throw new UsageFailure("mask needs a live page, so it cannot go with screenshot_data. Leave one out.");
    const png = Buffer.from(screenshot_data.replace(/^data:[^,]*,/, ""), "base64");
    return use({ png, masked: [], elementsIn: async () => [] });
  }
  const take = async (): Promise<Result> =>
    shoot(await services.browsers(), caller, { url, viewport, mask }, use);
  return proxy ? proxy.whileMeasuring(take) : take();
}
