import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  ListToolsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { logWarning } from "../platform/log.ts";
import type { ToolResult } from "../protocol/call.ts";
import { messageOf } from "../protocol/failure.ts";
import { INSTRUCTIONS } from "../protocol/instructions.ts";
import { VERSION } from "../protocol/version.ts";
import { daemonBackend, inProcessBackend } from "./backend.ts";
import { listTools } from "./listing.ts";
import { trackCaller } from "./project-root.ts";
import { stdioTransport } from "./stdio.ts";

const PROGRESS_EVERY_MS = 2000;
/** Once stdin has closed, how long the calls that it already carried may take to be answered. */
const DRAIN_MS = 2000;

export interface McpOptions {
  legacy?: boolean;
  structured?: boolean;
  channel?: boolean;
}

export async function serveMcp({ legacy, structured = false, channel }: McpOptions): Promise<void> {
  const backend = legacy ? await inProcessBackend() : daemonBackend;
  const capabilities = { tools: {}, ...(channel && { experimental: { "claude/channel": {} } }) };
  const server = new Server({ name: "agnt", version: VERSION }, { capabilities, instructions: INSTRUCTIONS });
  const callerFor = trackCaller(server);
  const inFlight = new Set<Promise<unknown>>();

  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listTools(structured) }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    const { name, arguments: args = {}, _meta: { progressToken } = {} } = params;
    let progress = 0;
    const heartbeat = setInterval(() => {
      if (progressToken === undefined) return;
      progress += PROGRESS_EVERY_MS / 1000;
      const params = { progressToken, progress, message: `${name} has been running for ${progress}s` };
      sendNotification({ method: "notifications/progress", params }).catch(() => {});
    }, PROGRESS_EVERY_MS);
    const answer = callerFor(args)
      .then((caller) => backend.callTool(name, { args, caller }, signal))
      .catch((error): ToolResult => ({ outcome: "failed", text: messageOf(error) }));
    inFlight.add(answer);
    const result = await answer;
    inFlight.delete(answer);
    clearInterval(heartbeat);
    return toMcpResult(result, structured);
  });

  if (channel) {
    server.oninitialized = () => {
      Promise.all([import("./channel.ts"), callerFor({})])
        .then(([{ pushInboxMessages }, caller]) => pushInboxMessages(server, backend.callTool, caller))
        .catch((error) => logWarning("The channel has stopped", error));
    };
  }
  process.stdout.on("error", backend.exit);
  const transport = stdioTransport(async () => {
    await Bun.sleep(0);
    await Promise.race([Promise.all(inFlight), Bun.sleep(DRAIN_MS)]);
    setImmediate(() => process.stdout.write("", backend.exit));
  });
  await server.connect(transport);
}

function toMcpResult(
  { outcome, text = "", data, images = [], notice }: ToolResult,
  structured: boolean,
): CallToolResult {
  return {
    content: [
      { type: "text", text },
      ...images.map(({ base64, mimeType }) => ({ type: "image" as const, data: base64, mimeType })),
      ...(notice ? [{ type: "text" as const, text: notice }] : []),
    ],
    ...(outcome !== "ok" && { isError: true }),
    ...(structured && data && { structuredContent: data }),
  };
}
