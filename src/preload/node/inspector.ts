import type { Debugger, Runtime, Session } from "node:inspector";
import { elapsed, type Foreign, safely } from "./hooks.ts";

/** V8's inspector, on the app's own thread and without a port. There every call is answered at once. */

/** The global through which a breakpoint's condition reaches the preload. */
export const GLOBAL = "__agnt";
export const exposed: Record<string, Foreign> = {};
Object.defineProperty(globalThis, GLOBAL, { value: exposed, configurable: true });

const GROUP = "agnt";
/** Bun's inspector takes no debugger's commands without a port. */
export const hasInspector = !process.versions.bun && process.features.inspector;

let inspector: typeof import("node:inspector") | undefined;
let session: Session | undefined;

function connected(): Session {
  if (!session) {
    session = new (require("node:inspector").Session)() as Session;
    session.connect();
  }
  return session;
}

/** Nothing, if V8 refuses. */
export function post<Result = object>(method: string, parameters?: object): Result | undefined {
  let answer: Result | undefined;
  connected().post(method, parameters, (error, result) => {
    if (!error) answer = result as Result;
  });
  return answer;
}

export function on<Parameters>(event: string, listener: (parameters: Parameters) => void): void {
  connected().on(event, ({ params }) => safely(() => listener(params)));
}

/** With a debugger attached to the port, V8 would wait for the user at each of the preload's pauses. */
export function isPortOpen(): boolean {
  inspector ??= require("node:inspector");
  return inspector?.url() !== undefined;
}

let handOver: string | undefined;

function callExposed(
  functionDeclaration: string,
  args: Runtime.CallArgument[],
): Runtime.RemoteObject | undefined {
  handOver ??= post<Runtime.EvaluateReturnType>("Runtime.evaluate", { expression: GLOBAL })?.result.objectId;
  const call = { objectId: handOver, functionDeclaration, arguments: args, objectGroup: GROUP, silent: true };
  return post<Runtime.CallFunctionOnReturnType>("Runtime.callFunctionOn", call)?.result;
}

/** The values themselves, for what the inspector has only described. */
export function valuesOf(remotes: readonly Runtime.RemoteObject[]): unknown[] {
  if (remotes.every((one) => !one.objectId && !one.unserializableValue))
    return remotes.map(({ value }) => value);
  const args = remotes.map(({ objectId, value, unserializableValue }) => ({
    objectId,
    value,
    unserializableValue,
  }));
  callExposed("function(...values){this.slot=values}", args);
  const values = exposed.slot ?? [];
  exposed.slot = undefined;
  return values;
}

/** What only the engine can read: `[[PromiseResult]]`, a proxy's `[[Target]]`, and `#private` fields. */
export function hiddenFields(value: object): Map<string, unknown> {
  if (!hasInspector) return new Map();
  exposed.slot = value;
  const objectId = callExposed("function(){return this.slot}", [])?.objectId;
  exposed.slot = undefined;
  const found = post<Foreign>("Runtime.getProperties", { objectId, ownProperties: true });
  const fields = [...(found?.internalProperties ?? []), ...(found?.privateProperties ?? [])].filter(
    (field) => field.value && /^(?:#|\[\[(?:Promise|Target))/.test(field.name),
  );
  const values = valuesOf(fields.map((field) => field.value));
  post("Runtime.releaseObjectGroup", { objectGroup: GROUP });
  return new Map(fields.map(({ name }, at) => [name, values[at]]));
}

let pending: (() => void)[] = [];
let reachedAt = 0;

/**
 * Gives breakpoints' conditions something to call. A false condition would hide any exception of its statement, and
 * Node 20 runs a statement's conditions again as it throws. So a condition is true, and acts in the pause that follows.
 */
export function expose<Args extends unknown[]>(name: string, act: (...args: Args) => void): void {
  exposed[name] = (...args: Args): boolean => {
    if (pending.length === 0) reachedAt = elapsed();
    // What else stands at a function's first line happens inside the call.
    pending[name === "enter" ? "unshift" : "push"](() => act(...args));
    if (!isPortOpen()) return true;
    runConditions();
    return false;
  };
}

export function runConditions(): void {
  for (const act of pending.splice(0)) safely(act);
}

export function dropConditions(): void {
  pending = [];
}

/** How long the app has been held at the current breakpoint. */
export function heldMs(): number {
  return elapsed() - reachedAt;
}

/** V8 allows one breakpoint at a place, so the conditions that share one are joined. */
const places = new Map<string, { conditions: Set<string>; breakpointId?: string }>();

/** Gives a function that removes the breakpoint, or nothing if V8 would put the breakpoint elsewhere. */
export function addBreakpoint(location: Debugger.Location, condition: string): (() => void) | undefined {
  const { scriptId, lineNumber, columnNumber } = location;
  const key = `${scriptId}:${lineNumber}:${columnNumber}`;
  const place = places.get(key) ?? { conditions: new Set<string>() };
  const apply = (): Debugger.Location | undefined => {
    if (place.breakpointId) post("Debugger.removeBreakpoint", { breakpointId: place.breakpointId });
    place.breakpointId = undefined;
    if (place.conditions.size === 0) return void places.delete(key);
    places.set(key, place);
    const set = post<Debugger.SetBreakpointReturnType>("Debugger.setBreakpoint", {
      location: { scriptId, lineNumber, columnNumber },
      condition: [...place.conditions].join("|"),
    });
    place.breakpointId = set?.breakpointId;
    return set?.actualLocation;
  };
  const remove = (): void => {
    if (place.conditions.delete(condition)) apply();
  };
  place.conditions.add(condition);
  const actual = apply();
  if (actual?.lineNumber === lineNumber && actual.columnNumber === columnNumber) return remove;
  remove();
  return undefined;
}
