import { withQuietPage } from "../browser/quiet-page.ts";
import { bundlePage } from "../platform/bundle-page.ts" with { type: "macro" };
import { UsageFailure } from "../protocol/failure.ts";
import { RESPONSIVE_CHECKS, type ResponsiveIssue, type ResponsiveRequest } from "../protocol/responsive.ts";
import { maskUrl } from "../protocol/secrets.ts";
import { oneLine, plural } from "../protocol/text.ts";
import type { OutputOf } from "../protocol/tool.ts";
import type { responsiveAuditTool } from "../protocol/tools/responsive-audit.ts";
import type { Tab } from "../proxy/channel/tab.ts";
import { pageAddress, pathOf } from "./page-address.ts";
import type { Handler, ToolContext } from "./tool.ts";

const CHECKS_SCRIPT: string = bundlePage("responsive/check.ts", "cjs");
const USUAL_VIEWPORTS = [
  { name: "mobile", width: 375, height: 667 },
  { name: "tablet", width: 768, height: 1024 },
  { name: "desktop", width: 1440, height: 900 },
];
const MAX_LINES_A_VIEWPORT = 25;

type Output = OutputOf<typeof responsiveAuditTool>;

interface Measured {
  name: string;
  width: number;
  issues: ResponsiveIssue[];
}

export const handle: Handler<typeof responsiveAuditTool> = async (input, context) => {
  const { url, proxy } = pageAddress(input.url, input.proxy_id, context);
  const viewports = (input.viewports?.length ? input.viewports : USUAL_VIEWPORTS).map((size) => ({
    ...size,
    name: size.name ?? `${size.width}x${size.height}`,
  }));
  if (new Set(viewports.map(({ name }) => name)).size < viewports.length)
    throw new UsageFailure("Give each viewport a name of its own.");
  const checks = input.checks?.length ? input.checks : RESPONSIVE_CHECKS;
  const requests = viewports.map(({ width, height }) => ({
    url,
    width,
    height,
    checks,
    timeoutMs: input.timeout,
  }));

  const tab = proxy?.tabs.focused();
  const measure = async (): Promise<[string, ResponsiveIssue[][]]> => {
    const framed = tab && !tab.managed ? await inFrames(tab, requests) : undefined;
    return framed && tab
      ? [tab.id, framed]
      : ["the managed browser", await inManagedBrowser(requests, context)];
  };
  const [ran_in, results] = await (proxy ? proxy.whileMeasuring(measure) : measure());
  const measured = viewports.map(({ name, width }, at) => ({ name, width, issues: results[at] ?? [] }));
  const data = { url: maskUrl(url), ran_in, ...summarize(measured) };
  const fellBack = tab && !tab.managed && ran_in !== tab.id;
  const note = fellBack
    ? "\nThe user's tab could not frame it, so this is the managed browser's view, without their session."
    : "";
  return { data, text: format(measured, data) + note };
};

/** Nothing, where the tab's own policy allows no frames or the page leaves the origin. */
async function inFrames(tab: Tab, requests: ResponsiveRequest[]): Promise<ResponsiveIssue[][] | undefined> {
  const results = await Promise.all(
    requests.map((request) => {
      const inTab = { ...request, url: new URL(tab.url).origin + pathOf(request.url) };
      return tab.call<ResponsiveIssue[] | null>("responsive", "checkInFrame", [inTab], {
        timeoutMs: request.timeoutMs + 2000,
      });
    }),
  );
  return results.every((issues) => Array.isArray(issues)) ? results : undefined;
}

async function inManagedBrowser(
  requests: ResponsiveRequest[],
  { services, caller }: ToolContext,
): Promise<ResponsiveIssue[][]> {
  const pool = await services.browsers();
  return Promise.all(
    requests.map((request) =>
      withQuietPage(pool, caller, request, ({ run }) =>
        run<ResponsiveIssue[]>(CHECKS_SCRIPT, "check", request),
      ),
    ),
  );
}

function summarize(measured: Measured[]): Omit<Output, "url" | "ran_in"> {
  const all = measured.flatMap(({ width, issues }) => issues.map((issue) => ({ ...issue, width })));
  const critical = all.filter(({ severity }) => severity === "critical").length;
  const faults = [...Map.groupBy(all, ({ rule, selector }) => `${rule} ${selector}`).values()];
  const isEverywhere = (seen: unknown[]): boolean => measured.length > 1 && seen.length === measured.length;
  const onlyIn = (from: number, under: number): number =>
    faults.filter((seen) => !isEverywhere(seen) && seen.every(({ width }) => width >= from && width < under))
      .length;
  const listed = measured.map(({ name, width, issues }) => [
    name,
    { width, issues: issues.map(({ rule: _, ...issue }) => issue) },
  ]);
  return {
    viewports: Object.fromEntries(listed),
    summary: { total: all.length, critical, minor: all.length - critical },
    patterns: {
      mobileOnly: onlyIn(0, 768),
      tabletOnly: onlyIn(768, 1024),
      crossViewport: faults.filter(isEverywhere).length,
    },
  };
}

function format(measured: Measured[], { summary, patterns }: Output): string {
  const blocks = measured.map(({ name, width, issues }) => {
    const lines = issues
      .slice(0, MAX_LINES_A_VIEWPORT)
      .map(({ severity, type, selector, message, count }) => {
        const alike = count > 1 ? ` (and ${count - 1} like it)` : "";
        return `  ${severity === "critical" ? "!" : "o"} [${type}] ${oneLine(selector, 160)} - ${oneLine(message, 160)}${alike}`;
      });
    const more =
      issues.length > lines.length ? [`  … and ${issues.length - lines.length} more: pass raw: true.`] : [];
    return [`${name.toUpperCase()} (${width}px) - ${plural(issues.length, "issue")}`, ...lines, ...more].join(
      "\n",
    );
  });
  return [
    `=== Responsive Audit: ${plural(measured.length, "viewport")} ===`,
    ...blocks,
    `SUMMARY: ${plural(summary.total, "issue")} (${summary.critical} critical, ${summary.minor} minor)
PATTERNS: ${patterns.mobileOnly} mobile-only, ${patterns.tabletOnly} tablet-only, ${patterns.crossViewport} cross-viewport`,
  ].join("\n\n");
}
