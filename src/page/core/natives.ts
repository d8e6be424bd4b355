/** Taken before the app's first script, which may replace them with fakes or wrap them. */
export const nativeFetch: typeof fetch = window.fetch.bind(window);
export const later: (run: () => void, ms: number) => number = window.setTimeout.bind(window);
export const NativeWebSocket: typeof WebSocket = window.WebSocket;

const { timeOrigin } = performance;
const elapsed = performance.now.bind(performance);

/** A clock that never jumps. The daemon only takes differences from it. */
export function now(): number {
  return timeOrigin + elapsed();
}

/** Runs code of ours that the app is waiting on, so that its failure is never the app's. */
export function quietly<Result>(run: () => Result): Result | undefined {
  try {
    return run();
  } catch {
    return undefined;
  }
}

// biome-ignore lint/suspicious/noExplicitAny: it stands for any of the browser's functions
type Method = (...args: any[]) => unknown;

/** Wraps a function in a Proxy, which keeps its name, length and native look. */
export function intercept<Owner, Name extends keyof Owner>(
  owner: Owner,
  name: Name,
  apply: (original: Method, self: unknown, args: unknown[]) => unknown,
): void {
  owner[name] = new Proxy(owner[name] as Method, { apply }) as Owner[Name];
}
