import { z } from "zod";
import { duration, everyProject, id, raw } from "../parameters.ts";
import { defineTool } from "../tool.ts";

export const processState = z.enum(["pending", "starting", "running", "stopping", "stopped", "failed"]);
export type ProcessState = z.infer<typeof processState>;

const lineCount = z.number().int().min(0).optional();
const ONE = { required: ["process_id"], positional: ["process_id"] } as const;

export const procTool = defineTool({
  name: "proc",
  description:
    "Manage what run started. wait returns on exit or when a line matches grep. cleanup_port kills a port's listener.",
  summary: "Start, watch and stop processes",
  effect: "destructive",
  input: z.object({
    action: z.enum(["status", "output", "wait", "stop", "restart", "list", "cleanup_port"]),
    process_id: id.optional().describe("The id that run returned"),
    stream: z.enum(["combined", "stdout", "stderr"]).default("combined").describe("Which output to read"),
    grep: z
      .string()
      .optional()
      .describe("A regular expression (RE2) for the lines wanted; (?i) ignores case"),
    grep_v: z.boolean().default(false).describe("Keep the lines that do not match grep instead"),
    head: lineCount.describe("Only the first lines"),
    tail: lineCount.describe("Only the last lines"),
    timeout: duration().optional().describe("How long to wait"),
    force: z.boolean().default(false).describe("Kill at once, without the 5 s of grace"),
    global: everyProject,
    label: id.optional().describe("Only processes with this label"),
    port: z.number().int().min(1).max(65_535).optional().describe("The TCP port to free"),
    raw,
  }),
  hints: { grep: "regex", grep_v: "invert grep" },
  output: z.object({
    process_id: z.string().optional(),
    state: processState.optional(),
    pid: z.number().optional(),
    summary: z.string().optional(),
    exit_code: z.number().optional(),
    runtime: z.string().optional(),
    urls: z.array(z.string()).optional(),
    log_path: z.string().optional(),
    match: z.string().optional(),
    timed_out: z.boolean().optional(),
    output: z.string().optional(),
    lines: z.number().optional(),
    truncated: z.boolean().optional(),
    success: z.boolean().optional(),
    count: z.number().optional(),
    processes: z
      .array(
        z.object({
          id: z.string(),
          command: z.string(),
          state: processState,
          summary: z.string(),
          runtime: z.string(),
          project_path: z.string(),
          urls: z.array(z.string()),
          labels: z.array(z.string()).optional(),
        }),
      )
      .optional(),
    killed_pids: z.array(z.number()).optional(),
    message: z.string().optional(),
  }),
  actions: {
    list: {
      summary: "List the project's processes",
      example: "agnt proc list",
      optional: ["global", "label"],
    },
    status: { ...ONE, summary: "Show how a process is, or how it ended", example: "agnt proc status dev" },
    output: {
      ...ONE,
      summary: "Print a process's output",
      example: "agnt proc output dev --grep '(?i)error' --tail 20",
      optional: ["stream", "grep", "grep_v", "head", "tail", "raw"],
    },
    wait: {
      ...ONE,
      summary: "Wait until a process exits, or has printed a line that matches",
      example: "agnt proc wait dev --grep ready --timeout 1m",
      optional: ["grep", "timeout"],
    },
    stop: {
      ...ONE,
      summary: "Stop a process and all that it started",
      example: "agnt proc stop dev",
      optional: ["force"],
    },
    restart: {
      ...ONE,
      summary: "Stop a process and start it again",
      example: "agnt proc restart dev",
      optional: ["force"],
    },
    cleanup_port: {
      summary: "End whatever of yours listens on a port",
      example: "agnt proc cleanup-port 3000",
      required: ["port"],
      positional: ["port"],
    },
  },
});
