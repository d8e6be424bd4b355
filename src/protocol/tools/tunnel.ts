import { z } from "zod";
import { everyProject, id, proxyId } from "../parameters.ts";
import { defineTool } from "../tool.ts";

const provider = z.enum(["cloudflare", "ngrok"]);

const tunnel = z.object({
  id: z.string(),
  provider,
  state: z.enum(["starting", "connected", "failed", "stopped"]),
  public_url: z.string().optional(),
  url: z.string().optional(),
  local_addr: z.string(),
  proxy_id: z.string().optional(),
  error: z.string().optional(),
});

export const tunnelTool = defineTool({
  name: "tunnel",
  description:
    "Put a proxy on a public URL, for a phone. A bare local_port has no access key, so it needs public:true.",
  summary: "Reach a proxy from a phone, through cloudflared or ngrok",
  effect: "destructive",
  input: z.object({
    action: z.enum(["start", "stop", "status", "list"]),
    id: id.optional().describe("The tunnel's id; by default its provider"),
    provider: provider.default("cloudflare").describe("The service, whose program must be installed"),
    proxy_id: proxyId,
    local_port: z
      .number()
      .int()
      .min(1)
      .max(65_535)
      .optional()
      .describe("The port to lead to, if not a proxy's"),
    local_host: z
      .string()
      .regex(/^(?:[\w.-]+|\[?[\da-f:]+\]?)$/i, "a host name or an address")
      .default("localhost")
      .describe("The host of local_port"),
    public: z.boolean().default(false).describe("Accept that anyone who has the URL gets in"),
    binary_path: z.string().max(4096).optional().describe("The provider's program, if it is not on PATH"),
    global: everyProject,
  }),
  output: tunnel.partial().extend({
    message: z.string().optional(),
    count: z.number().optional(),
    tunnels: z.array(tunnel).optional(),
  }),
  actions: {
    start: {
      summary: "Start a tunnel, and wait for its URL",
      example: "agnt tunnel start --provider cloudflare --proxy-id app",
      optional: ["id", "provider", "proxy_id", "local_port", "local_host", "public", "binary_path"],
      positional: ["id"],
    },
    stop: { summary: "Stop a tunnel", example: "agnt tunnel stop", optional: ["id"], positional: ["id"] },
    status: {
      summary: "Show a tunnel's state and URL",
      example: "agnt tunnel status",
      optional: ["id"],
      positional: ["id"],
    },
    list: { summary: "List the project's tunnels", example: "agnt tunnel list", optional: ["global"] },
  },
});
