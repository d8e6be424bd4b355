import { ManagedTab } from "../browser/chromium/tab.ts";
import { quote } from "../browser/refs.ts";
import type { Scene } from "../browser/scene.ts";
import { poll, showsText } from "../browser/seeing/waiting.ts";
import { findAll } from "../browser/targets.ts";
import { Failure, UsageFailure } from "../protocol/failure.ts";
import { maskUrl } from "../protocol/secrets.ts";
import { formatDuration } from "../protocol/time.ts";
import type { BrowserReply } from "./browser-replies.ts";

const WAIT_MS = 10_000;

interface Wanted {
  text?: string;
  selector?: string;
  url?: string;
}

export async function wait(scene: Scene, wanted: Wanted): Promise<BrowserReply> {
  const conditions = conditionsFor(scene, wanted);
  const ms = scene.allow(WAIT_MS);
  const deadline = Date.now() + ms;
  for (const [what, holds] of conditions) {
    if (await poll(scene, deadline - Date.now(), holds)) continue;
    const waited = formatDuration(Math.round(ms / 100) * 100);
    throw new Failure(
      `Waited ${waited} in vain for the page to have ${what}. Take a snapshot, or pass a longer timeout.`,
    );
  }
  const message = `The page has ${[...conditions.keys()].join(" and ")}.`;
  return { text: message, data: { status: "ok", message, url: maskUrl(scene.tab.url) } };
}

function conditionsFor(scene: Scene, { text, selector, url }: Wanted): Map<string, () => unknown> {
  const { tab } = scene;
  const conditions = new Map<string, () => unknown>();
  if (url) conditions.set(`a URL with ${quote(url)}`, () => tab.url.includes(url));
  if (text) conditions.set(`the text ${quote(text)}`, () => showsText(scene, text));
  if (selector) {
    conditions.set(
      `a visible ${quote(selector)}`,
      async () => (await findAll(scene, { selector, visible: true })).count,
    );
  }
  if (conditions.size > 0) return conditions;
  if (tab instanceof ManagedTab) return conditions.set("loaded", () => !tab.state.loading);
  throw new UsageFailure("In the user's tab, browser wait needs text, selector or url.");
}
