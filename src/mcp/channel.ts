import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { Caller, CallTool } from "../protocol/call.ts";
import { Failure } from "../protocol/failure.ts";

export async function pushInboxMessages(
  _server: Server,
  _callTool: CallTool,
  _caller: Caller,
): Promise<void> {
  throw new Failure("--channel is not built yet.");
}
