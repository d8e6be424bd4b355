import { comparePage, type PageComparison, unpaired } from "../baselines/comparison.ts";
import { htmlReport } from "../baselines/report.ts";
import type { Baseline, BaselineStore } from "../baselines/store.ts";
import type { ReplyImage } from "../protocol/call.ts";
import { UsageFailure } from "../protocol/failure.ts";
import type { InputOf, OutputOf } from "../protocol/tool.ts";
import type { snapshotTool } from "../protocol/tools/snapshot.ts";
import { pageAddress } from "./page-address.ts";
import { pairingKey, type WantedPage, wantedPages, withShot } from "./snapshot-pages.ts";
import type { Reply, ToolContext } from "./tool.ts";

const MAX_IMAGE_SIDE = 1990;

type Input = InputOf<typeof snapshotTool>;

/** The `compare` action of the `snapshot` tool. */
export async function compare(
  store: BaselineStore,
  input: Input,
  context: ToolContext,
): Promise<Reply<OutputOf<typeof snapshotTool>>> {
  const name = input.baseline ?? input.name;
  if (!name)
    throw new UsageFailure("snapshot compare needs baseline (the name of the baseline to compare with).");
  const compared = await compareAll(store, store.read(name), input, context);
  const { captures } = context.services;
  const pages = await Promise.all(
    compared.map(async ({ pictures: { diff }, ...page }) => ({
      ...page,
      diff_image_path: diff ? await captures.save("diff", "png", diff) : "",
    })),
  );
  const pages_changed = pages.filter(({ has_changes }) => has_changes).length;
  const total = pages.reduce((sum, page) => sum + page.diff_percentage, 0);
  const summary = {
    total_pages: pages.length,
    pages_changed,
    pages_unchanged: pages.length - pages_changed,
    average_diff: Number((total / Math.max(1, pages.length)).toPrecision(3)),
    has_regressions: pages_changed > 0,
  };
  const report_path = await captures.save(`report-${name}`, "html", htmlReport(name, compared));
  const worst = compared
    .filter(({ pictures }) => pictures.diff)
    .sort((a, b) => b.diff_percentage - a.diff_percentage)[0]?.pictures.diff;
  return {
    data: { success: pages_changed === 0, report_path, summary, pages },
    images: worst && [await asImage(worst)],
  };
}

async function compareAll(
  store: BaselineStore,
  baseline: Baseline,
  input: Input,
  context: ToolContext,
): Promise<PageComparison[]> {
  const threshold = input.diff_threshold ?? baseline.config.diff_threshold;
  const unseen = new Map(baseline.pages.map((page) => [pairingKey(page), page]));
  const compared: PageComparison[] = [];
  for (const page of input.pages?.length ? wantedPages(input, context) : retakes(baseline, input, context)) {
    const saved = unseen.get(pairingKey(page));
    unseen.delete(pairingKey(page));
    const mask = [...(input.mask ?? []), ...(page.screenshot_data ? [] : (baseline.config.mask ?? []))];
    const verdict = await withShot(page, mask, context, async (shot) =>
      saved
        ? comparePage(
            { path: store.pathOf(baseline.name, saved), masked: saved.masked ?? [] },
            shot,
            threshold,
          )
        : unpaired("The baseline does not have this page.", { after: shot.png }),
    );
    compared.push({ url: page.url, viewport: page.viewport, ...verdict });
  }
  const missing = [...unseen.values()].map(({ url, viewport }) => ({
    url,
    viewport,
    ...unpaired("This page of the baseline is missing.", {}),
  }));
  return [...compared, ...missing];
}

function retakes({ pages }: Baseline, { proxy_id }: Input, context: ToolContext): WantedPage[] {
  const { proxies } = context.services;
  const own = proxies.list(context.project);
  return pages.map(({ url, viewport, proxy_id: takenThrough }) => {
    const successor =
      takenThrough && (proxies.get(context.project, takenThrough) ?? (own.length === 1 ? own[0] : undefined));
    return { ...pageAddress(url, proxy_id ?? (successor ? successor.id : undefined), context), viewport };
  });
}

async function asImage(png: Uint8Array): Promise<ReplyImage> {
  const fitted = new Bun.Image(png).resize(MAX_IMAGE_SIDE, MAX_IMAGE_SIDE, {
    fit: "inside",
    withoutEnlargement: true,
  });
  return { mimeType: "image/png", base64: (await fitted.png().bytes()).toBase64() };
}
