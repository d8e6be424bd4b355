import type { Wait, Waits } from "../../core/tabs/page-profile.ts";
import { now } from "../instruments/natives.ts";
import { patch, profileEnd as signal, stackHere } from "./patching.ts";

/** What a page waits for without a request or any work of its own: its timers, its sockets and its workers. */

/** A shorter timer is not felt, and a longer one is rarely what the user waits for. */
const TIMER_MS = { least: 200, most: 3000 };
const MAX = { waits: 200, changes: 500, texts: 2000, text: 200 };

export function watchWaits(caller: RegExp): () => Waits {
  const waits = new Set<Wait>();
  const begin = (kind: Wait["kind"]): Wait | undefined => {
    const wait = waits.size < MAX.waits ? { kind, start: now(), stack: stackHere() } : undefined;
    if (!wait || !caller.test(wait.stack)) return undefined;
    waits.add(wait);
    return wait;
  };
  watchTimers(caller, begin, (wait) => waits.delete(wait));

  const asked = new WeakSet<EventTarget>();
  const ask = (kind: Wait["kind"], target: EventTarget): void => {
    const wait = asked.has(target) ? undefined : begin(kind);
    if (!wait) return;
    asked.add(target);
    const answered = (): void => {
      wait.end = now();
      asked.delete(target);
    };
    // Before the app's own listener, which may take long or ask again.
    target.addEventListener("message", answered, { capture: true, once: true, signal });
  };
  patch(WebSocket.prototype, "send", (socket) => ask("socket", socket as WebSocket));
  patch(Worker.prototype, "postMessage", (worker) => ask("worker", worker as Worker));

  const changes = watchNewText();
  return () => ({ now: now(), waits: [...waits], changes });
}

function watchTimers(
  caller: RegExp,
  begin: (kind: "timer") => Wait | undefined,
  drop: (wait: Wait) => void,
): void {
  const [byId, cleared] = [new Map<unknown, Wait>(), new WeakSet<Wait>()];
  // A line that sets its timer again with no input between is a clock or a poll.
  const [latest, periodic] = [new Map<string, Wait>(), new Set<string>()];
  for (const type of ["pointerdown", "keydown", "input"])
    addEventListener(type, () => latest.clear(), { capture: true, signal });
  patch(window, "setTimeout", (_, [, delay], id) => {
    const ms = Number(delay);
    const wait = ms >= TIMER_MS.least && ms <= TIMER_MS.most ? begin("timer") : undefined;
    if (!wait) return;
    wait.end = wait.start + ms;
    const site = `${caller.exec(wait.stack)} ${ms}`;
    const before = latest.get(site);
    if (before && (before.end ?? 0) <= wait.start + 1 && !cleared.has(before)) {
      periodic.add(site);
      drop(before);
    }
    if (periodic.has(site)) return drop(wait);
    latest.set(site, wait);
    byId.set(id, wait);
  });
  patch(window, "clearTimeout", (_, [id]) => {
    const wait = byId.get(id);
    if (!wait || (wait.end ?? 0) <= now()) return;
    byId.delete(id);
    cleared.add(wait);
    drop(wait);
  });
}

/** When the page showed words that it had not shown before. "Copied" turning back into "Copy" is no such time. */
function watchNewText(): number[] {
  const [times, gone] = [[] as number[], new Set<string>()];
  const wordsOf = (text: string | null): string => text?.trim().slice(0, MAX.text) ?? "";
  const isNew = ({ textContent, nodeName }: Node): boolean =>
    !/^(?:STYLE|SCRIPT|#comment)$/.test(nodeName) &&
    wordsOf(textContent) !== "" &&
    !gone.has(wordsOf(textContent));
  const observer = new MutationObserver((records) => {
    const shows = ({ type, target, addedNodes }: MutationRecord): boolean =>
      !document.head?.contains(target) && (type === "characterData" ? [target] : [...addedNodes]).some(isNew);
    if (records.some(shows) && times.push(now()) > MAX.changes) times.shift();
    for (const { oldValue, removedNodes } of records) {
      if (gone.size >= MAX.texts) return;
      gone.add(wordsOf(oldValue));
      for (const { textContent } of removedNodes) gone.add(wordsOf(textContent));
    }
  });
  // A load is judged by its paints, and has too many changes to look at.
  const start = (): void =>
    observer.observe(document, { subtree: true, childList: true, characterDataOldValue: true });
  for (const type of ["pointerdown", "pointermove", "keydown", "input", "scroll"])
    addEventListener(type, start, { capture: true, once: true, signal });
  signal.addEventListener("abort", () => observer.disconnect());
  return times;
}
