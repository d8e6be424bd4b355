import { z } from "zod";
import { duration } from "../parameters.ts";
import { defineTool } from "../tool.ts";

export const daemonTool = defineTool({
  name: "daemon",
  description:
    "The background service that holds all processes and proxies. stop_all stops those, in every project.",
  summary: "Inspect or stop the background service that holds processes, proxies and the browser",
  effect: "destructive",
  input: z.object({
    action: z.enum(["status", "info", "start", "stop", "restart", "stop_all"]),
    timeout: duration()
      .optional()
      .describe("How long stopping may take; under 3s, processes are killed at once"),
  }),
  unlisted: ["timeout"],
  output: z.object({
    running: z.boolean(),
    pid: z.number().optional(),
    socket_path: z.string(),
    version: z.string().optional(),
    uptime: z.string().optional(),
    client_count: z.number().optional(),
    process_info: z
      .object({ active: z.number(), total_started: z.number(), total_failed: z.number() })
      .optional(),
    proxy_info: z.object({ active: z.number(), total_started: z.number() }).optional(),
    message: z.string().optional(),
  }),
  actions: {
    status: { summary: "Say whether the daemon runs, without starting it", example: "agnt daemon status" },
    info: { summary: "The same as status", example: "agnt daemon info --json" },
    start: {
      summary: "Start the daemon; on the command line it stays in the foreground",
      example: "agnt daemon start",
    },
    stop: {
      summary: "Stop the daemon and all that it runs",
      example: "agnt daemon stop",
      optional: ["timeout"],
    },
    restart: {
      summary: "Replace the daemon; proxies come back, processes are stopped",
      example: "agnt daemon restart",
      optional: ["timeout"],
    },
    stop_all: {
      summary: "Stop every process, proxy, tunnel and browser, and keep the daemon",
      example: "agnt daemon stop-all",
      optional: ["timeout"],
    },
  },
});
