import { Failure, UsageFailure } from "../../protocol/failure.ts";
import { maskUrl } from "../../protocol/secrets.ts";
import { oneLine } from "../../protocol/text.ts";
import type { ManagedTab } from "./tab.ts";

export type WaitUntil = "commit" | "domcontentloaded" | "load" | "networkidle";

const STUCK_MS = 3000;
const SCHEMES = ["http:", "https:", "file:", "data:", "about:"];

/** `text` as a URL that may be opened. A path counts from `base`; `localhost:3000` needs no scheme. */
export function toUrl(text: string, base: () => string): string {
  const given = text.trim();
  const isLocal =
    /^(?:localhost|[\w.-]+\.localhost|[\d.]+|\[[\da-f:]+\]|[\w.-]+(?=:\d))(?::\d+)?(?:[/?#]|$)/i.test(given);
  const isBareHost = /^[\w-]+(?:\.[\w-]+)+(?:[/?#]|$)/.test(given) && !/^[^/]*\.html?\b/.test(given);
  const absolute = isLocal ? `http://${given}` : isBareHost ? `https://${given}` : given;
  const url = URL.parse(absolute) ?? URL.parse(given, base());
  if (url && SCHEMES.includes(url.protocol)) return url.href;
  throw new UsageFailure(
    `${JSON.stringify(oneLine(text, 100))} is not a page to open. Give an http, https or file URL.`,
  );
}

/** Starts to load `url`, and resolves when its server has answered or `ms` are over. */
export async function startNavigation(tab: ManagedTab, url: string, ms: number): Promise<void> {
  await leave(tab);
  const { state } = tab;
  let failure: string | undefined;
  const sent = tab.session.send("Page.navigate", { url }).then((reply) => {
    // A jump within the document, or a download, loads nothing.
    if (!reply.loaderId || reply.errorText === "net::ERR_ABORTED")
      state.set({ navigating: false, loading: false });
    failure = reply.errorText;
  });
  await state.until(() => state.dialog, ms, sent);
  if (!failure || /ERR_ABORTED|ERR_HTTP_RESPONSE_CODE_FAILURE/.test(failure)) return;
  await state.until(() => !state.loading, ms);
  const advice = failure.includes("REFUSED") ? "Is its server running? See proc list." : "Check the URL.";
  throw new Failure(`Cannot open ${maskUrl(url)}: ${failure}. ${advice}`);
}

export async function startReload(tab: ManagedTab): Promise<void> {
  await leave(tab);
  tab.session.send("Page.reload").catch(() => tab.state.set({ navigating: false, loading: false }));
}

/** The entry of the tab's history that lies `step` away, as a function that goes there. */
export async function historyStep(tab: ManagedTab, step: -1 | 1): Promise<() => Promise<void>> {
  const { currentIndex, entries } = await tab.ask(tab.session.send("Page.getNavigationHistory"));
  const entry = entries[currentIndex + step];
  if (!entry) throw new Failure(`${tab.id} has no page to go ${step < 0 ? "back" : "forward"} to.`);
  return () => goToEntry(tab, entry.id);
}

/** The same for the newest entry whose URL, with its secrets masked, is `url`, if there is one. */
export async function historyVisit(tab: ManagedTab, url: string): Promise<(() => Promise<void>) | undefined> {
  const { entries } = await tab.ask(tab.session.send("Page.getNavigationHistory"));
  const entry = entries.findLast((visited) => maskUrl(visited.url) === url);
  return entry && (() => goToEntry(tab, entry.id));
}

async function goToEntry(tab: ManagedTab, entryId: number): Promise<void> {
  await leave(tab);
  await tab.ask(tab.session.send("Page.navigateToHistoryEntry", { entryId }));
}

export async function reach(tab: ManagedTab, moment: WaitUntil, ms: number): Promise<void> {
  const { state } = tab;
  const reached = (): boolean =>
    !state.navigating &&
    (moment === "commit" || (moment === "domcontentloaded" ? state.parsed : !state.loading));
  await state.until(() => state.interrupted || reached(), ms);
}

/** A page that is stuck in a script cannot leave until the script is ended. */
async function leave({ state, session }: ManagedTab): Promise<void> {
  if (state.ended !== "crashed") state.check();
  const inTime = (reply: Promise<unknown>): Promise<unknown> => state.answer(reply, STUCK_MS).catch(() => {});
  if (!state.navigating && !state.hung) await inTime(session.send("Runtime.evaluate", { expression: "0" }));
  if (state.hung) await inTime(session.send("Runtime.terminateExecution"));
  state.set({ navigating: true, loading: true, status: undefined, ended: undefined });
}
