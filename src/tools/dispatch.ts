import { dirname } from "node:path";
import { logDebug, logWarning } from "../platform/log.ts";
import {
  type Caller,
  MCP_DEADLINE_MS,
  MCP_TEXT_BYTES,
  type ToolCall,
  type ToolResult,
} from "../protocol/call.ts";
import { catalogEntry } from "../protocol/catalog.ts";
import { Failure, messageOf, UsageFailure } from "../protocol/failure.ts";
import { clip, plural } from "../protocol/text.ts";
import { formatDuration, MAX_TIMER_MS } from "../protocol/time.ts";
import { loadDefinition } from "../protocol/tools/index.ts";
import { parseArguments } from "./arguments.ts";
import { fitJson, fitText } from "./fit-reply.ts";
import { loadHandler } from "./handlers.ts";
import type { Services } from "./services.ts";
import type { Reply, ToolContext } from "./tool.ts";

/** The part of the deadline that is kept for starting the daemon and for answering. */
const REPLY_MARGIN_MS = 1500;
/** How long a handler may overrun a `timeout`, to stop what it timed, before the call is answered for it. */
const OVERRUN_MS = 30_000;

/** Serves one call, for the daemon and for legacy mode alike. It never throws. */
export async function dispatch(
  services: Services,
  name: string,
  { args, caller }: ToolCall,
  signal: AbortSignal,
): Promise<ToolResult> {
  const started = Date.now();
  const result = await serve(services, name, { args, caller }, signal).catch((error) =>
    describe(name, error),
  );
  logDebug(`${name} ${args.action ?? ""} ${result.outcome} in ${Date.now() - started} ms`);
  const waiting = services.inbox.undeliveredCount(caller.project);
  if (waiting === 0) return result;
  const notice = `${plural(waiting, "message")} from the user's browser not delivered yet: read with the inbox tool.`;
  return { ...result, notice };
}

async function serve(
  services: Services,
  name: string,
  call: ToolCall,
  signal: AbortSignal,
): Promise<ToolResult> {
  const entry = catalogEntry(name);
  const input = parseArguments(await loadDefinition(name), entry, call.args);
  const { caller } = call;
  services.daemon.noteCaller(caller);

  const timeout = call.args.timeout && typeof input.timeout === "number" ? input.timeout : undefined;
  const patience = timeout ?? (caller.face === "mcp" ? MCP_DEADLINE_MS - REPLY_MARGIN_MS : MAX_TIMER_MS);
  const deadline = Date.now() + patience;
  const context: ToolContext = {
    services,
    caller,
    signal,
    get project(): string {
      return projectOf(caller);
    },
    patienceMs: () => Math.max(0, deadline - Date.now()),
    textBytes: caller.face === "mcp" ? MCP_TEXT_BYTES : Infinity,
  };
  const handler = await loadHandler(name);
  const allowed = patience + (timeout === undefined ? REPLY_MARGIN_MS / 2 : OVERRUN_MS);
  const reply = await within(allowed, name, handler(input, context));
  return present(reply, input.raw === true, context);
}

function projectOf({ project }: Caller): string {
  if (dirname(project) !== project) return project;
  throw new Failure(
    `agnt was started in ${project}, so it does not know your project. ` +
      "Call detect or run with path set to the project's folder, or set AGNT_PROJECT_PATH in the server's config.",
  );
}

async function within(ms: number, tool: string, work: Promise<Reply> | Reply): Promise<Reply> {
  const { promise: late, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(() => {
    reject(
      new Failure(`${tool} has not finished after ${formatDuration(ms)} and goes on. Check its status.`),
    );
  }, ms);
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}

async function present(reply: Reply, raw: boolean, context: ToolContext): Promise<ToolResult> {
  const { data, images } = reply;
  const outcome = reply.failed ? "failed" : "ok";
  const text = raw ? undefined : reply.text;
  if (context.caller.face === "cli") return { outcome, data, text };
  const { captures } = context.services;
  const fitted =
    text === undefined
      ? fitJson(data, context.textBytes, captures)
      : fitText(text, context.textBytes, captures);
  return { outcome, data, images, text: await fitted };
}

function describe(tool: string, error: unknown): ToolResult {
  const text = clip(messageOf(error), MCP_TEXT_BYTES / 4);
  if (error instanceof Failure)
    return { outcome: error instanceof UsageFailure ? "misused" : "failed", text };
  logWarning(`${tool} failed`, error);
  return {
    outcome: "failed",
    text: `${tool} failed unexpectedly: ${text}. Retry; logs/daemon.log has the details.`,
  };
}
