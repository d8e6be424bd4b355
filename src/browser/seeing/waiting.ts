import { StillNavigating } from "../chromium/tab-state.ts";
import { DocumentGone, type Realm, unlessFrameGone } from "../realm.ts";
import type { Scene } from "../scene.ts";

const POLL_MS = 50;

/** Whether `holds` comes true within `ms`, through any navigation on the way. */
export async function poll(
  { signal }: Scene,
  ms: number,
  holds: () => Promise<unknown> | unknown,
): Promise<boolean> {
  const deadline = Date.now() + ms;
  for (;;) {
    try {
      if (await holds()) return true;
    } catch (error) {
      if (!(error instanceof DocumentGone || error instanceof StillNavigating)) throw error;
    }
    if (Date.now() >= deadline) return false;
    signal.throwIfAborted();
    await Bun.sleep(POLL_MS);
  }
}

/** What `read` gives in the page and in each of its frames. */
async function inEveryFrame<Result>(
  { tab }: Scene,
  read: (realm: Realm) => Promise<Result>,
): Promise<Result[]> {
  const realms = await (await tab.top()).family();
  const results = await Promise.all(
    realms.map((realm) =>
      realm
        .refresh()
        .then(() => read(realm))
        .catch(unlessFrameGone(realm)),
    ),
  );
  return results.filter((result) => result !== undefined);
}

export async function showsText(scene: Scene, text: string): Promise<boolean> {
  return (await inEveryFrame(scene, (realm) => realm.call("hasText", text))).includes(true);
}

export async function pageText(scene: Scene, limit: number): Promise<string> {
  return (await inEveryFrame(scene, (realm) => realm.call("text", undefined, limit)))
    .join("\n")
    .trim()
    .slice(0, limit);
}
