import { KnownDevices } from "puppeteer-core";
import type { Outcome } from "../browser/acting/actions.ts";
import { withEffects } from "../browser/acting/effects.ts";
import type { ManagedBrowser } from "../browser/chromium/managed-browser.ts";
import {
  historyStep,
  reach,
  startNavigation,
  startReload,
  toUrl,
  type WaitUntil,
} from "../browser/chromium/navigation.ts";
import type { ManagedTab, Screen } from "../browser/chromium/tab.ts";
import { quote } from "../browser/refs.ts";
import type { Scene } from "../browser/scene.ts";
import { Failure, UsageFailure } from "../protocol/failure.ts";
import { maskUrl } from "../protocol/secrets.ts";
import { nearest, oneLine } from "../protocol/text.ts";
import type { BrowserReply } from "./browser-replies.ts";
import type { ToolContext } from "./tool.ts";

/** The actions on the browser itself: its tabs, their pages and their screens. */

const LOAD_MS = 30_000;

/** A path leads to the named proxy, else to the site that the tab shows, else to the project's only proxy. */
export function destination(
  { url, proxy_id }: { url?: string; proxy_id?: string },
  current: string | undefined,
  context: ToolContext,
): string {
  const { proxies } = context.services;
  const named = proxy_id === undefined ? undefined : proxies.find(context.project, proxy_id).localUrl;
  const base = (): string => {
    if (named) return named;
    if (url !== undefined && current && /^(?:http|file)/.test(current)) return current;
    if (proxies.list(context.project).length > 0) return proxies.find(context.project).localUrl;
    throw new UsageFailure("This project has no proxy, so give a whole url, like http://localhost:5173/.");
  };
  const target = url === undefined ? base() : toUrl(url, base);
  if (!named || new URL(target).origin === new URL(named).origin) return target;
  throw new UsageFailure("With proxy_id, url is a path on that proxy, like /cart.");
}

export async function go(
  scene: Scene<ManagedTab>,
  move: { action: string; url?: string },
  until: WaitUntil | undefined,
): Promise<Outcome> {
  const { tab } = scene;
  const { action, url } = move;
  const deadline = Date.now() + scene.allow(LOAD_MS);
  const settleMs = until === undefined ? undefined : until === "networkidle" ? LOAD_MS : 0;
  const effects = await withEffects(
    scene,
    async (begin) => {
      const step =
        action === "back" || action === "forward"
          ? await historyStep(tab, action === "back" ? -1 : 1)
          : undefined;
      if (tab.state.dialog) tab.state.check();
      await begin({ action, url });
      await (url ? startNavigation(tab, url, deadline - Date.now()) : (step ?? (() => startReload(tab)))());
      await reach(tab, until ?? "load", deadline - Date.now());
    },
    settleMs,
  );
  return { summary: "", effects };
}

export async function resize(
  { tab }: Scene<ManagedTab>,
  wanted: { width?: number; height?: number; dpr?: number; device?: string },
): Promise<BrowserReply> {
  const { width, height, dpr, device } = wanted;
  if (!width && !height && !dpr && !device)
    throw new UsageFailure("browser resize needs width, height, dpr or device.");
  const top = await tab.top();
  const now = await top.call("state");
  const base: Screen = device
    ? screenOf(device)
    : tab.screen && !tab.screen.device
      ? tab.screen
      : { ...(tab.screen ?? now.viewport), dpr: 1, device: undefined };
  const screen = { ...base, width: width ?? base.width, height: height ?? base.height, dpr: dpr ?? base.dpr };
  await tab.turns.take(() => tab.resize(screen));
  await top.call("rest");
  const { viewport } = await top.call("state");
  const laidOut =
    viewport.width === screen.width ? "" : `; the page lays itself out ${viewport.width} px wide`;
  const message = `The viewport is ${screen.width}×${screen.height} at a pixel ratio of ${screen.dpr}${laidOut}.`;
  return { text: message, data: { message, viewport, dpr: screen.dpr } };
}

function screenOf(device: string): Screen {
  const names = Object.keys(KnownDevices) as (keyof typeof KnownDevices)[];
  const name = names.find((known) => known.toLowerCase() === device.toLowerCase());
  if (!name) {
    const near = nearest(
      device,
      names.map((known) => known.toLowerCase()),
    );
    throw new Failure(
      `No device is named ${quote(device)}. Did you mean "${names.find((known) => known.toLowerCase() === near)}"? Or give width and height.`,
    );
  }
  const { viewport, userAgent } = KnownDevices[name];
  return {
    width: viewport.width,
    height: viewport.height,
    dpr: viewport.deviceScaleFactor ?? 1,
    device: { userAgent },
  };
}

export async function listTabs(browser: ManagedBrowser | undefined, heading?: string): Promise<BrowserReply> {
  const described = await Promise.all(
    browser?.tabs.map((tab) => browser.describe(tab).catch(() => undefined)) ?? [],
  );
  const tabs = described.flatMap((tab) => (tab ? { ...tab, url: maskUrl(tab.url) } : []));
  const lines = tabs.map(
    ({ id, url, title, current }) => `${id} ${oneLine(url, 200)} ${quote(title)}${current ? " current" : ""}`,
  );
  return { data: { tabs }, text: [heading, ...lines].filter(Boolean).join("\n") || "No tab is open." };
}

export async function status(browser: ManagedBrowser | undefined): Promise<BrowserReply> {
  if (!browser)
    return { data: { running: false, tabs: [] }, text: "The browser is not running. navigate starts it." };
  const { headed, attached, pid } = browser;
  const version = await browser.version();
  const how = attached
    ? "is attached through AGNT_CDP_URL"
    : `runs ${headed ? "with a window" : "headless"}, pid ${pid}`;
  const { data, text } = await listTabs(browser, `${version} ${how}.`);
  return { text, data: { running: true, headed, attached, pid, version, ...data } };
}
