import type { Outcome } from "../browser/acting/actions.ts";
import type { Effects } from "../browser/acting/effects.ts";
import { describeDialog } from "../browser/chromium/tab-state.ts";
import { quote } from "../browser/refs.ts";
import { Refusal } from "../browser/refusal.ts";
import type { Scene } from "../browser/scene.ts";
import { poll, showsText } from "../browser/seeing/waiting.ts";
import type { Surface } from "../browser/surface.ts";
import type { Workspace } from "../browser/workspace.ts";
import { formatEntries } from "../errors/format.ts";
import type { ReplyImage } from "../protocol/call.ts";
import { oneLine } from "../protocol/text.ts";
import type { OutputOf } from "../protocol/tool.ts";
import type { browserTool } from "../protocol/tools/browser.ts";
import type { Capture, RefusalCode } from "../protocol/tools/observations.ts";
import type { Reply, ToolContext } from "./tool.ts";

/** What the handlers of `browser` and `vision_click` share. */

export type BrowserReply = Reply<OutputOf<typeof browserTool>>;

const EXPECT_MS = 3000;
/** What is kept of a caller's patience for reading the page after a wait. */
const REPORT_MARGIN_MS = 1000;

export function sceneOf<Tab extends Surface>(
  context: ToolContext,
  workspace: Workspace,
  tab: Tab,
  timeout?: number,
): Scene<Tab> {
  const allow = (usual: number): number =>
    timeout === undefined
      ? Math.max(1, Math.min(usual, context.patienceMs() - REPORT_MARGIN_MS))
      : Math.max(1, context.patienceMs());
  return { workspace, tab, signal: context.signal, allow };
}

export function refused({
  code,
  message,
}: Refusal): Reply<{ status: "refused"; code: RefusalCode; message: string }> {
  return { failed: true, text: message, data: { status: "refused", code, message } };
}

export function effectsData({
  status,
  opened,
  closed = false,
  dialog,
  page,
  downloads,
  unfinished,
  changes,
  errors,
}: Effects): NonNullable<BrowserReply["data"]["effects"]> {
  const shown = dialog && { type: dialog.type, message: dialog.message };
  return {
    page,
    status_code: status,
    dialog: shown,
    opened_tabs: opened,
    closed,
    downloads,
    unfinished,
    changes,
    errors: errors.map((entry) => ({ ...entry })),
  };
}

export function outcomeText({ summary, effects }: Outcome, { synthetic }: Surface): string {
  const { page, status = 200, dialog, opened, closed, downloads, unfinished, changes, errors } = effects;
  const lines = [
    summary && `${summary}${synthetic ? " (synthetic input, in the user's tab)" : ""}`,
    page &&
      `Page: ${oneLine(page.url, 300)}${page.title && ` ${quote(page.title)}`}${status >= 400 ? ` (HTTP ${status})` : ""}`,
    dialog && describeDialog(dialog),
    closed && "The tab closed.",
    ...opened.map((id) => `Opened tab ${id}; use tab_switch to work there.`),
    ...downloads.map((download) => `Downloading ${oneLine(download, 400)}`),
    errors.length > 0 && formatEntries(errors),
    ...changes,
    unfinished.length > 0 && `Still loading: ${oneLine(unfinished.slice(0, 3).join(", "), 200)}`,
  ];
  return lines.filter(Boolean).join("\n");
}

/** The refusal for an `expect_text` that does not come true. It is the only one that follows a click. */
export async function checkExpectation(
  scene: Scene,
  outcome: Outcome,
  text: string | undefined,
): Promise<Refusal | undefined> {
  if (!text) return undefined;
  const { dialog, closed } = outcome.effects;
  const holds = dialog
    ? dialog.message.toLowerCase().includes(text.toLowerCase())
    : !closed && (await poll(scene, scene.allow(EXPECT_MS), () => showsText(scene, text)));
  if (holds) return undefined;
  return new Refusal(
    "COMPUTER_ASSERTION_FAILED",
    `The click was made, but the page does not show ${quote(text)}.\n${outcomeText(outcome, scene.tab)}`,
  );
}

export async function imageOf({ path }: Capture, { caller }: ToolContext): Promise<ReplyImage[] | undefined> {
  return caller.face === "mcp"
    ? [{ mimeType: "image/png", base64: (await Bun.file(path).bytes()).toBase64() }]
    : undefined;
}
