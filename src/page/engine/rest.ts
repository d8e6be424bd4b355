import { nextFrame } from "./dom.ts";

const IDLE_WAIT_MS = 300;
/** A longer fade is a show of its own, and not the end of an action. */
const MAX_FADE_MS = 600;

/** Lets the page draw a frame and finish what it has queued. True if it changed meanwhile, or is still at work. */
export async function rest(document: Document): Promise<boolean> {
  let changed = false;
  const observer = new MutationObserver(() => {
    changed = true;
  });
  observer.observe(document, { subtree: true, childList: true, characterData: true });
  await nextFrame(document);
  const unsettled = !document.hidden && ((await fadeOuts(document)) || !(await idle()));
  observer.disconnect();
  return changed || unsettled;
}

/** Frameworks render and hydrate in slices, which leave the document as it was until the last. */
function idle(): Promise<boolean> {
  return new Promise((resolve) => {
    if (typeof requestIdleCallback !== "function") setTimeout(resolve, 0, true);
    else requestIdleCallback(({ didTimeout }) => resolve(!didTimeout), { timeout: IDLE_WAIT_MS });
  });
}

/** A menu or dialog that has been closed covers the page until it has faded. True if there was one. */
async function fadeOuts(document: Document): Promise<boolean> {
  const fading = document.getAnimations().filter(isFadeOut);
  if (fading.length === 0) return false;
  const ended = Promise.allSettled(fading.map(({ finished }) => finished));
  await Promise.race([ended, new Promise((resolve) => setTimeout(resolve, MAX_FADE_MS))]);
  return true;
}

function isFadeOut({ effect, playState }: Animation): boolean {
  const { target } = (effect ?? {}) as Partial<KeyframeEffect>;
  if (playState !== "running" || !target?.textContent?.trim()) return false;
  const keyframes = effect as KeyframeEffect;
  return (
    Number(keyframes.getComputedTiming().endTime) <= MAX_FADE_MS &&
    String(keyframes.getKeyframes().at(-1)?.opacity) === "0"
  );
}
