import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { Caller, CallTool } from "../protocol/call.ts";
import type { Message } from "../protocol/inbox.ts";

const RETRY_MS = 1000;

/** Hands each of the project's messages to Claude Code as it arrives. Its channels acknowledge nothing. */
export async function pushInboxMessages(server: Server, callTool: CallTool, caller: Caller): Promise<void> {
  for (;;) {
    // Waiting would start a daemon, also one that the user has just stopped.
    const status = await callTool("daemon", { args: { action: "status" }, caller });
    const result = status.data?.pid
      ? await callTool("inbox", { args: { action: "wait", timeout: "1h" }, caller })
      : undefined;
    const messages = (result?.data?.messages ?? []) as Message[];
    if (result?.outcome !== "ok") await Bun.sleep(RETRY_MS);
    if (messages.length === 0) continue;
    const meta = { message_ids: messages.map(({ id }) => id).join(" ") };
    await server.notification({
      method: "notifications/claude/channel",
      params: { content: result?.text, meta },
    });
  }
}
