/** What every hook needs so that the app does not notice it. */

// biome-ignore lint/suspicious/noExplicitAny: the app's and its libraries' values have no types here
export type Foreign = any;
export type Method = (this: Foreign, ...args: Foreign[]) => Foreign;

/** A fault of the preload's must never reach the app. */
export function safely<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

const wrappers = new WeakSet<Method>();

/** Replaces a method once, keeping its name, its length and whether it is enumerable. */
export function wrap(
  owner: Foreign,
  name: string,
  around: (original: Method, self: Foreign, args: Foreign[]) => unknown,
): void {
  const original: Method | undefined = owner?.[name];
  if (typeof original !== "function" || wrappers.has(original)) return;
  const value: Method = function (...args) {
    return around(original, this, args);
  };
  Object.defineProperties(value, Object.getOwnPropertyDescriptors(original));
  wrappers.add(value);
  const enumerable = Object.getOwnPropertyDescriptor(owner, name)?.enumerable ?? false;
  Reflect.defineProperty(owner, name, { value, enumerable, writable: true, configurable: true });
}

/** A token bucket: `burst` at once, and `perSecond` from then on. */
export class Allowance {
  #left: number;
  #at = elapsed();

  constructor(
    private readonly burst: number,
    private readonly perSecond: number,
  ) {
    this.#left = burst;
  }

  take(): boolean {
    const at = elapsed();
    this.#left = Math.min(this.burst, this.#left + ((at - this.#at) * this.perSecond) / 1000);
    this.#at = at;
    if (this.#left < 1) return false;
    this.#left--;
    return true;
  }

  refill(): void {
    this.#left = this.burst;
  }
}

const { uptime } = process;
const wallClock = Date.now;
let origin = 0;
let latest = 0;

export function elapsed(): number {
  return uptime() * 1000;
}

/** Epoch milliseconds, never the same twice. */
export function now(): number {
  const since = elapsed();
  // The steady clock stands still while a laptop sleeps.
  if (Math.abs(origin + since - wallClock()) > 50) origin = wallClock() - since;
  latest = Math.max(latest + 0.001, origin + since);
  return latest;
}

/** Next.js watches `Math.random`, to tell whether a page is static. */
const { random } = Math;

export function randomHex(length: number): string {
  let hex = "";
  while (hex.length < length) hex += (0x10000 | (random() * 0x10000)).toString(16).slice(1);
  return hex;
}
