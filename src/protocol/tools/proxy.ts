import { z } from "zod";
import { everyProject, id, port } from "../parameters.ts";
import { defineTool } from "../tool.ts";

export const logStats = z.object({
  total_entries: z.number(),
  available_entries: z.number(),
  max_size: z.number(),
  dropped: z.number(),
});

const description = z.object({
  id: z.string(),
  target_url: z.string(),
  listen_addr: z.string(),
  url: z.string(),
  local_url: z.string(),
  bind_address: z.string(),
  public_url: z.string(),
  running: z.boolean(),
  uptime: z.string(),
  total_requests: z.number(),
  project_path: z.string(),
});

const SETTINGS = [
  "port",
  "bind_address",
  "max_log_size",
  "public_url",
  "public",
  "allowed_hosts",
  "preserve_host",
  "redact",
] as const;
const TLS = ["skip_tls_verify", "tls_cert", "tls_key"] as const;
const OLDER = ["verify_tls", "allow_external"] as const;

export const proxyTool = defineTool({
  name: "proxy",
  description:
    "Put a proxy in front of a dev server; pages opened at its url report errors and traffic. exec runs JavaScript in the user's tab.",
  summary: "Put a proxy in front of a dev server, and reach the pages that are open through it",
  effect: "destructive",
  input: z.object({
    action: z.enum(["start", "stop", "restart", "status", "list", "exec", "toast"]),
    id: id
      .optional()
      .describe("The proxy's name in this project; but for start, optional where there is only one"),
    target_url: z.string().max(2000).optional().describe("The app's address, such as http://localhost:3000"),
    port: port
      .optional()
      .describe("The port to listen on; by default it derives from the target, and 0 takes any"),
    bind_address: z
      .string()
      .max(100)
      .optional()
      .describe("127.0.0.1 by default; 0.0.0.0 lets in devices that have the key"),
    max_log_size: z
      .number()
      .int()
      .min(1)
      .max(100_000)
      .optional()
      .describe("Entries kept of each kind; 1000 by default"),
    public_url: z.string().max(2000).optional().describe("The address of a tunnel that you run yourself"),
    public: z
      .boolean()
      .optional()
      .describe("Show the app, without agnt's script, to visitors who have no key"),
    allowed_hosts: z
      .array(z.string().max(255))
      .max(100)
      .optional()
      .describe("More host names that count as this machine"),
    preserve_host: z
      .boolean()
      .optional()
      .describe("Send the app the browser's Host and Origin, not the target's"),
    redact: z.boolean().default(true).describe("Mask credentials in the log"),
    skip_tls_verify: z
      .boolean()
      .optional()
      .describe("Accept any certificate from a target on another machine"),
    tls_cert: z.string().optional().describe("A PEM certificate file, to serve https"),
    tls_key: z.string().optional().describe("Its PEM key file"),
    verify_tls: z.boolean().optional().describe("An older spelling: false is skip_tls_verify"),
    allow_external: z.boolean().optional().describe("An older spelling: true is bind_address 0.0.0.0"),
    global: everyProject,
    code: z
      .string()
      .max(1_000_000)
      .optional()
      .describe("JavaScript; the value of its last expression is returned"),
    help: z.boolean().optional().describe("List the __devtool functions"),
    describe: z.string().max(100).optional().describe("Explain one __devtool function"),
    tab: id.optional().describe("A tab from currentpage; by default the one that the user focused last"),
    toast_message: z.string().max(2000).optional().describe("The toast's text"),
    toast_type: z.enum(["info", "success", "warning", "error"]).default("info").describe("The toast's look"),
    toast_title: z.string().max(200).optional().describe("The toast's heading"),
    toast_duration: z.number().int().min(0).max(3_600_000).optional().describe("How long it stays, in ms"),
  }),
  hints: { bind_address: "0.0.0.0 for phones", help: "list __devtool functions", toast_duration: "ms" },
  unlisted: OLDER,
  output: description.partial().extend({
    message: z.string().optional(),
    success: z.boolean().optional(),
    log_stats: logStats.optional(),
    tabs: z
      .array(z.object({ id: z.string(), url: z.string(), title: z.string(), managed: z.boolean() }))
      .optional(),
    count: z.number().optional(),
    proxies: z.array(description).optional(),
    execution_id: z.string().optional(),
    result: z.unknown().optional(),
    error: z.string().optional(),
    duration: z.string().optional(),
  }),
  actions: {
    start: {
      summary: "Start a proxy, and give the URL to open",
      example: "agnt proxy start app http://localhost:3000",
      required: ["id", "target_url"],
      optional: [...SETTINGS, ...TLS, ...OLDER],
      positional: ["id", "target_url"],
    },
    stop: {
      summary: "Stop a proxy and drop its log",
      example: "agnt proxy stop app",
      optional: ["id"],
      positional: ["id"],
    },
    restart: {
      summary: "Close and reopen a proxy's connections; its port, key and log stay",
      example: "agnt proxy restart app",
      optional: ["id"],
      positional: ["id"],
    },
    status: {
      summary: "Show a proxy's URL, counts and open tabs",
      example: "agnt proxy status app",
      optional: ["id"],
      positional: ["id"],
    },
    list: { summary: "List the proxies", example: "agnt proxy list --global", optional: ["global"] },
    exec: {
      summary: "Run JavaScript in a tab; without one, in the managed browser",
      example: "agnt proxy exec app 'document.title'",
      optional: ["id", "code", "help", "describe", "tab"],
      positional: ["id", "code"],
    },
    toast: {
      summary: "Show a toast in every tab of a proxy",
      example: "agnt proxy toast app 'Build finished' --toast-type success",
      required: ["toast_message"],
      optional: ["id", "toast_type", "toast_title", "toast_duration"],
      positional: ["id", "toast_message"],
    },
  },
});
