import type { Protocol } from "puppeteer-core";
import type { ManagedTab } from "../browser/chromium/managed-tab.ts";
import { poll, type TabContext } from "../browser/context.ts";

/** A page that polls is never idle. */
const MAX_WAIT_MS = 10_000;
/** A message may never be answered. */
const MAX_LATE_MS = 3000;
/** A paint, a shift and an interaction are reported a frame or two after they happen. */
const PRESENTED =
  "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done, 50))))";

/**
 * Does `work`, and then waits until its requests are answered and no other has begun for `quietMs`. It gives that
 * time, but goes on while `isWaiting`, and until the page is idle again.
 */
export async function untilIdle(
  context: TabContext<ManagedTab>,
  quietMs: number,
  work: () => Promise<void>,
  isWaiting?: () => Promise<boolean>,
): Promise<number> {
  const { tab, allow } = context;
  const { session } = tab;
  const unanswered = new Set<string>();
  let changedAt = Date.now();
  const began = ({ requestId, loaderId, request }: Protocol.Network.RequestWillBeSentEvent): void => {
    // A worker's own script has no loader, and its answer goes to the worker's session.
    if (loaderId && request.url.startsWith("http")) unanswered.add(requestId);
  };
  const ended = ({ requestId }: { requestId: string }): void => {
    if (unanswered.delete(requestId)) changedAt = Date.now();
  };
  const ends = ["Network.responseReceived", "Network.loadingFailed"] as const;
  session.on("Network.requestWillBeSent", began);
  for (const event of ends) session.on(event, ended);
  try {
    await work();
    const present = (): Promise<unknown> =>
      tab.ask(session.send("Runtime.evaluate", { expression: PRESENTED, awaitPromise: true }));
    const isIdle = (): boolean => unanswered.size === 0 && Date.now() - changedAt >= quietMs;
    // The main thread may be busy with what will make the next request.
    const idle = (): Promise<boolean> =>
      poll(
        context,
        Math.min(MAX_WAIT_MS, allow(MAX_WAIT_MS)),
        async () => isIdle() && (await present()) && isIdle(),
      );
    await idle();
    const idleAt = Date.now();
    if (isWaiting) {
      await poll(context, Math.min(MAX_LATE_MS, allow(MAX_LATE_MS)), async () => !(await isWaiting()));
      await idle();
    }
    return idleAt;
  } finally {
    session.off("Network.requestWillBeSent", began);
    for (const event of ends) session.off(event, ended);
  }
}
