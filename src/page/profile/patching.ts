import { quietly } from "../instruments/natives.ts";

/** Changes to the page's functions that last until the profile ends. */

const STACK_FRAMES = 20;

const undos: (() => unknown)[] = [];
const ending = new AbortController();
export const profileEnd: AbortSignal = ending.signal;

export function endProfile(): void {
  ending.abort();
  for (const undo of undos.splice(0).reverse()) undo();
}

export function wrap(
  owner: object,
  name: string,
  around: (call: () => unknown, self: unknown, args: unknown[]) => unknown,
): void {
  const original = Reflect.get(owner, name);
  const wrapped = new Proxy(original, {
    apply(_, self, args): unknown {
      const call = (): unknown => Reflect.apply(original, self, args);
      return profileEnd.aborted ? call() : around(call, self, args);
    },
  });
  Reflect.set(owner, name, wrapped);
  undos.push(() => Reflect.get(owner, name) === wrapped && Reflect.set(owner, name, original));
}

export function patch(
  owner: object,
  name: string,
  after: (self: unknown, args: unknown[], result: unknown) => void,
): void {
  wrap(owner, name, (call, self, args) => {
    const result = call();
    quietly(() => after(self, args, result));
    return result;
  });
}

/** As a text, since an error holds on to the functions of its stack. */
export function stackHere(): string {
  const usual = Reflect.get(Error, "stackTraceLimit");
  Reflect.set(Error, "stackTraceLimit", STACK_FRAMES);
  const { stack } = new Error();
  Reflect.set(Error, "stackTraceLimit", usual);
  return String(stack);
}
