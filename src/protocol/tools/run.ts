import { z } from "zod";
import { duration, id } from "../parameters.ts";
import { defineTool } from "../tool.ts";
import { processState } from "./proc.ts";

const word = z
  .string()
  .max(100_000)
  .refine((text) => !text.includes("\0"), "cannot hold a NUL character");

export const runTool = defineTool({
  name: "run",
  description:
    "Start a project script, or a command with raw:true. background returns its URL and keeps it running; " +
    "foreground waits for the exit code; foreground-raw adds the output.",
  summary: "Start a script of the project, or any command",
  effect: "destructive",
  input: z.object({
    script_name: id.optional().describe("A script that detect lists"),
    raw: z.boolean().default(false).describe("Run a command instead of a script"),
    command: word.optional().describe("The program to run, or a line for the shell"),
    args: z.array(word).max(1000).default([]).describe("Further arguments"),
    path: z.string().max(4096).optional().describe("The folder to run in; by default the project"),
    id: id.optional().describe("The process's id; by default the script's name, else proc-<n>"),
    mode: z
      .enum(["background", "foreground", "foreground-raw"])
      .default("background")
      .describe("Whether to wait for the exit, and to return the output too"),
    env: z
      .array(word.refine((text) => /^[^=]+=/.test(text), "must look like NAME=value"))
      .max(1000)
      .default([])
      .describe("NAME=value, added to the environment"),
    labels: z.array(id).max(20).default([]).describe("Words to find it by in proc list"),
    timeout: duration().optional().describe("Stop it after this long"),
    auto_restart: z.boolean().default(false).describe("Start it again when it fails, up to 5 times a minute"),
  }),
  hints: { env: "NAME=value", timeout: "kills it after, like 5m" },
  output: z.object({
    process_id: z.string(),
    pid: z.number().optional(),
    command: z.string(),
    state: processState,
    urls: z.array(z.string()).optional(),
    exit_code: z.number().optional(),
    runtime: z.string().optional(),
    output: z.string().optional(),
    stdout: z.string().optional(),
    stderr: z.string().optional(),
    truncated: z.boolean().optional(),
    message: z.string().optional(),
  }),
  usage: { example: "agnt proc run dev", positional: ["script_name", "args"] },
});
