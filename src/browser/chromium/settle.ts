import { Failure } from "../../protocol/failure.ts";
import type { Settle } from "../surface.ts";
import type { ManagedTab } from "./tab.ts";
import { ANSWER_MS } from "./tab-state.ts";
import { pathOf } from "./traffic.ts";

/** A request may lead to another, but a page that always has one under way must not hold the reply. */
const MAX_ROUNDS = 8;
/** The same for a page that changes with every frame. */
const MAX_RESTLESS_FRAMES = 2;
/** Once a new document has loaded, the requests that it starts get this long. */
const AFTER_LOAD_MS = 5000;

/** Starts to watch a tab. The function that it gives waits for what began since, and not for a fixed time. */
export function watchEffects(tab: ManagedTab): Settle {
  const { state } = tab;
  const documentsBefore = state.documents;
  const wasLoading = state.loading;
  const requests = tab.traffic.fromNow();
  state.opened.length = 0;
  state.downloads.length = 0;
  const isNew = (): boolean => state.documents !== documentsBefore;
  const isBusy = (): boolean =>
    state.navigating || (state.loading && (isNew() || !wasLoading)) || requests().length > 0;

  return async (boundMs, navigationMs) => {
    const started = Date.now();
    let deadline = started + boundMs;
    let restless = 0;
    for (let round = 0; round < MAX_ROUNDS && !state.interrupted && boundMs > 0; round++) {
      const changed = await rest(tab);
      if (!isBusy()) {
        if (!changed || ++restless > MAX_RESTLESS_FRAMES) break;
        continue;
      }

      if (state.navigating) deadline = Math.max(deadline, started + navigationMs);
      await state.until(() => state.interrupted || !state.loading || wasLoading, deadline - Date.now());
      if (isNew() && !state.loading) deadline = Math.min(deadline, Date.now() + AFTER_LOAD_MS);
      if (!(await state.until(() => state.interrupted || !isBusy(), deadline - Date.now()))) break;
    }
    await tab.recorder?.flush();
    const waited = boundMs > 0 && !state.interrupted && Date.now() >= deadline - 1;
    const unfinished = waited ? requests().map(pathOf) : [];
    return {
      status: isNew() ? state.status : undefined,
      dialog: state.dialog,
      opened: [...state.opened],
      downloads: [...state.downloads],
      unfinished: waited && state.loading && unfinished.length === 0 ? ["the page"] : unfinished,
      closed: state.ended === "closed",
      leaving: state.navigating,
    };
  };
}

/** Whether the page was still changing. The browser holds back commands to a page that is leaving. */
async function rest(tab: ManagedTab): Promise<boolean> {
  const { state } = tab;
  if (state.navigating) return true;
  const rested = tab
    .top()
    .then((top) => top.call("rest"))
    .catch((error) => {
      if (state.hung || !(error instanceof Failure)) throw error;
      return true;
    });
  return (await state.until(() => state.navigating, ANSWER_MS, rested)) || rested;
}
