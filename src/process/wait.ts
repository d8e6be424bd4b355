import type { ManagedProcess } from "./process.ts";

/**
 * Waits until `done` holds, asking it at once, at each line of output and at each change of state.
 * False when the time ran out or the caller left.
 */
export function waitFor(
  process: ManagedProcess,
  done: (line?: string) => boolean,
  ms: number,
  signal?: AbortSignal,
): Promise<boolean> {
  if (done()) return Promise.resolve(true);
  if (signal?.aborted) return Promise.resolve(false);
  return new Promise((resolve) => {
    const finish = (result: boolean): void => {
      unsubscribe();
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
      resolve(result);
    };
    const giveUp = (): void => finish(false);
    const unsubscribe = process.subscribe((line) => done(line) && finish(true));
    const timer = setTimeout(giveUp, ms);
    signal?.addEventListener("abort", giveUp);
  });
}

export function waitForUrlOrExit(
  process: ManagedProcess,
  ms: number,
  signal?: AbortSignal,
): Promise<boolean> {
  return waitFor(process, () => !process.active || process.urls.length > 0, ms, signal);
}
