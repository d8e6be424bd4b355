import type { Debugger } from "node:inspector";
import type { Server } from "node:net";
import type { Command, Orders, Settings } from "../protocol.ts";
import { context, type Served } from "./context.ts";
import {
  coverageMode,
  renewCoverage,
  reportCoverage,
  reportCoverageSoon,
  reportEarlierCoverage,
  setCoverage,
} from "./coverage.ts";
import { renewDiversion, setDiversion } from "./diversion.ts";
import { evaluate } from "./evaluate.ts";
import { drainExceptions, exceptionThrown, renewExceptions, watchExceptions } from "./exceptions.ts";
import { safely } from "./hooks.ts";
import { dropConditions, hasInspector, isPortOpen, on, post, runConditions } from "./inspector.ts";
import { openLink, send, sendNow } from "./link.ts";
import { watchLogs } from "./logs.ts";
import { watchOutgoing } from "./outgoing.ts";
import { hasProbes, probeScript, setProbes } from "./probes.ts";
import { endProfile, isProfiling, startProfile } from "./profile.ts";
import { setProject } from "./project.ts";
import { errorText } from "./read-value.ts";
import {
  armRecorder,
  DEBUGGER_OPEN,
  disarmRecorder,
  drainCalls,
  pausedAtReturn,
  recordedRequests,
  recordRequest,
  recordScript,
  unwind,
} from "./recorder.ts";
import * as requests from "./requests.ts";
import { watchScripts } from "./scripts.ts";
import { watchLoadedDrivers, watchNodeSqlite, watchSql } from "./sql.ts";
import { keepOrigins } from "./stack.ts";

/** The preload of a Node or Bun server: what is switched on when, and the daemon's commands. */

/** The debugger is attached once the server has had time to announce itself, or at its first request. */
const ATTACH_AFTER_MS = 200;
/** How long a flush waits for a response to end. A stream may never. */
const FLUSH_WAIT_MS = 200;
const PORT_CHECK_MS = 1000;
const NO_INSPECTOR = "runs in Bun, which shows its requests, logs and SQL, but no functions or variables";
const NO_ORDERS: Orders = { recording: false, focus: [], probes: [] };

let orders = NO_ORDERS;
let isAttached = false;
let isClosed = false;
let hasDriver = false;
let serves = false;
let lastStatus = "";

/** `early` is true if none of the app's code has run yet. */
export function start(settings: Settings, early: boolean): void {
  setProject(settings);
  openLink(settings, (command) => void obey(command), close);
  requests.setRequestWatcher({
    isNeeded: () => orders.recording || hasProbes() || isProfiling(),
    rest,
    started,
    drain,
  });
  const onDriver = (): void => {
    hasDriver = true;
    keepOrigins(isAttached);
  };
  for (const watch of [watchLogs, watchOutgoing, () => watchSql(onDriver)]) safely(watch);
  if (hasInspector) {
    watchScripts(
      (script, replaced) => {
        recordScript(script, replaced);
        probeScript(script, replaced);
      },
      (builtin) => builtin === "node:sqlite" && queueMicrotask(() => safely(watchNodeSqlite)),
    );
    on("Debugger.paused", paused);
    // V8 lets go of a pause's frames and scopes only when it is told to resume, and here it goes on by itself.
    on("Debugger.paused", () => post("Runtime.releaseObjectGroup", { objectGroup: "backtrace" }));
    setInterval(() => safely(reportStatus), PORT_CHECK_MS).unref();
  }
  if (early) setCoverage("binary", true);
  if (settings.watchStart) attach();
  else setTimeout(() => requests.isResting() || safely(attach), ATTACH_AFTER_MS).unref();
  follow(settings);
}

export function watchServer(server: Server): void {
  requests.watchServer(server);
  serves = true;
  reportStatus();
}

export function watchBunServer<Options>(options: Options): Options {
  serves = true;
  reportStatus();
  return requests.watchBunServer(options);
}

function reportStatus(): void {
  const isDebugged = hasInspector && isAttached && isPortOpen();
  if (hasInspector) watchExceptions(isAttached && !isDebugged);
  const limit = !hasInspector ? NO_INSPECTOR : isDebugged ? DEBUGGER_OPEN : undefined;
  if (lastStatus !== `${serves} ${limit}`) send({ type: "status", serves, limit });
  lastStatus = `${serves} ${limit}`;
}

function attach(): void {
  if (isAttached || isClosed || !hasInspector) return;
  isAttached = true;
  post("Debugger.enable", { maxScriptsCacheSize: 0 });
  if (!coverageMode()) setCoverage("binary");
  reportCoverageSoon();
  keepOrigins(hasDriver);
  reportStatus();
}

/** Takes off all that costs the server time. */
function rest(): void {
  if (hasInspector) {
    disarmRecorder();
    watchExceptions(false);
    // Coverage stays on, since to start it again would throw away all optimised code. V8 inlines what it has reported.
    if (isAttached) reportCoverage();
    keepOrigins(false);
    if (isAttached) post("Debugger.disable");
  }
  isAttached = false;
  context.disable();
}

function close(): void {
  follow(NO_ORDERS);
  isClosed = true;
  requests.stopWatching();
  rest();
  setCoverage(undefined);
}

function follow(given: Orders): void {
  orders = given;
  setDiversion(orders.diversion);
  if (!hasInspector) {
    const reason = "Bun takes no probes. Run the server with Node for that.";
    for (const { id, file } of orders.probes)
      if (!file.endsWith(".py")) send({ type: "probe", id, placed: false, reason });
    return;
  }
  if (orders.recording || orders.probes.length > 0) attach();
  setProbes(orders.probes);
  if (orders.recording) armRecorder();
  else disarmWhenDone();
}

function disarmWhenDone(): void {
  if (orders.recording || [...requests.openRequests().keys()].some(({ focus }) => focus)) return;
  for (const request of recordedRequests()) drainExceptions(request);
  disarmRecorder();
}

function started(request: Served): void {
  renewDiversion();
  if (!hasInspector) {
    watchLoadedDrivers();
    return;
  }
  attach();
  reportStatus();
  if (requests.openRequests().size === 0) reportEarlierCoverage();
  if (!orders.recording) return;
  renewExceptions();
  recordRequest(request, orders.focus);
}

function drain(request: Served): void {
  drainCalls(request, false);
  drainExceptions(request);
  if (isAttached) reportCoverageSoon(request);
  if (request.focus) queueMicrotask(() => safely(disarmWhenDone));
}

/** With no debugger on a port, V8 goes on by itself after this. With one, the pause may be the user's. */
function paused(pause: Debugger.PausedEventDataType): void {
  if (isPortOpen()) reportStatus();
  else if (pause.reason === "exception" || pause.reason === "promiseRejection") {
    dropConditions();
    const thrown = exceptionThrown(pause);
    if (thrown) unwind(thrown.error, thrown.through);
  } else {
    runConditions();
    pausedAtReturn(pause);
  }
}

async function flush(traces: readonly string[] | undefined): Promise<void> {
  const isAsked = ({ trace }: Served): boolean => traces?.includes(trace) ?? false;
  const unfinished = (): [Served, () => void][] =>
    [...requests.openRequests()].filter(([request]) => isAsked(request));
  await new Promise(setImmediate);
  for (let waited = 0; waited < FLUSH_WAIT_MS && unfinished().length > 0; waited += 10)
    await new Promise((resolve) => setTimeout(resolve, 10));
  for (const [, report] of unfinished()) report();
  for (const request of recordedRequests()) {
    if (requests.openRequests().has(request) || (traces && !isAsked(request))) continue;
    drainCalls(request, true);
    drainExceptions(request);
  }
}

function collectCoverage(renew: boolean): boolean {
  if (requests.isResting()) return false;
  attach();
  const isSeen = reportCoverage();
  if (renew && !isProfiling()) renewCoverage();
  return isSeen;
}

async function obey(command: Command & { id: number }): Promise<void> {
  const { id } = command;
  try {
    if (command.type === "eval")
      return sendNow({ type: "reply", id, result: await evaluate(command.code, command.timeoutMs) });
    if (command.type === "coverage")
      return sendNow({ type: "reply", id, result: collectCoverage(command.renew) });
    if (command.type === "profile" && command.path)
      return sendNow({ type: "reply", id, result: endProfile(command.path) });
    if (command.type === "profile") {
      attach();
      startProfile();
    } else if (command.type === "orders") follow(command);
    else await flush(command.traces);
    sendNow({ type: "reply", id });
  } catch (error) {
    safely(() => sendNow({ type: "reply", id, error: errorText(error) }));
  }
}
