import { resolve } from "node:path";
import { waitFor } from "../process/wait.ts";
import { Failure, UsageFailure } from "../protocol/failure.ts";
import type { InputOf, OutputOf } from "../protocol/tool.ts";
import type { tunnelTool } from "../protocol/tools/tunnel.ts";
import type { DevProxy } from "../proxy/proxy.ts";
import type { Tunnel } from "../tunnel/tunnel.ts";
import { childEnvironment } from "./process-start.ts";
import type { Handler, Reply, ToolContext } from "./tool.ts";

type Input = InputOf<typeof tunnelTool>;
type Output = OutputOf<typeof tunnelTool>;

/** cloudflared itself gives up on its request after 15 s. */
const CONNECT_MS = 30_000;

export const handle: Handler<typeof tunnelTool> = async (input, context) => {
  const { tunnels } = context.services;
  if (input.action === "start") return start(input, context);
  if (input.action === "list") {
    const found = tunnels.list(input.global ? undefined : context.project);
    return { data: { count: found.length, tunnels: found.map(describe) } };
  }
  const tunnel = tunnels.find(context.project, input.id);
  if (input.action === "stop") await tunnels.stop(tunnel);
  return { data: describe(tunnel) };
};

async function start(input: Input, context: ToolContext): Promise<Reply<Output>> {
  const { provider, id = provider, binary_path } = input;
  const proxy = proxyOf(input, context);
  if (!proxy && !input.public) {
    throw new Failure(
      `Port ${input.local_port} is not one of this project's proxies, so no access key would guard it. ` +
        "Put a proxy in front and give its proxy_id, or give public: true to let anyone with the URL in.",
    );
  }
  if (proxy && input.public && !proxy.options.public) {
    throw new Failure(
      `Proxy "${proxy.id}" admits only those who have its key. Start the proxy with public: true, or leave public out.`,
    );
  }
  const tunnel = await context.services.tunnels.start({
    project: context.project,
    id,
    provider,
    proxy,
    origin: proxy ? originOf(proxy) : bareOrigin(input),
    binaryPath:
      binary_path && /[\\/]/.test(binary_path) ? resolve(context.caller.cwd, binary_path) : binary_path,
    env: childEnvironment(context),
  });
  const patience = Math.min(CONNECT_MS, context.patienceMs());
  await waitFor(tunnel.process, () => tunnel.state !== "starting", patience, context.signal);
  const message = {
    starting: "It has not connected yet, and keeps trying. Ask again with tunnel status.",
    connected: proxy
      ? "Open url. Its key admits whoever has it, so share it with care."
      : "Anyone who has the URL gets in.",
  }[tunnel.state as string];
  return { data: { ...describe(tunnel), message }, failed: !tunnel.process.active };
}

function proxyOf(
  { proxy_id, local_port, local_host }: Input,
  { services, project }: ToolContext,
): DevProxy | undefined {
  const { proxies } = services;
  const isAt = (proxy: DevProxy): boolean =>
    proxy.port === (local_port ?? proxy.port) &&
    ["localhost", "127.0.0.1", proxy.options.bind_address].includes(local_host);
  if (local_port && !proxy_id) return proxies.list(project).find(isAt);
  const proxy = proxies.find(project, proxy_id);
  if (isAt(proxy)) return proxy;
  throw new UsageFailure(
    `Proxy "${proxy.id}" listens on ${originOf(proxy).host}. Leave local_port and local_host out.`,
  );
}

/** By address, since the name `localhost` may lead the tunnel to another program on ::1. */
function originOf({ localUrl, options }: DevProxy): URL {
  const origin = new URL(new URL(localUrl).origin);
  if (origin.hostname === "localhost")
    origin.hostname = options.bind_address === "::" ? "[::1]" : "127.0.0.1";
  return origin;
}

function bareOrigin({ local_host, local_port }: Input): URL {
  const host = local_host.includes(":") ? `[${local_host.replace(/[[\]]/g, "")}]` : local_host;
  const origin = URL.parse(`http://${host}:${local_port}`);
  if (origin) return origin;
  throw new UsageFailure(
    `local_host ${JSON.stringify(local_host)} is not a host. Give one like localhost, without a port.`,
  );
}

function describe({
  id,
  provider,
  state,
  publicUrl,
  origin,
  proxy,
  error,
}: Tunnel): NonNullable<Output["tunnels"]>[number] {
  const url = publicUrl && (proxy?.url ?? publicUrl);
  return {
    id,
    provider,
    state,
    public_url: publicUrl,
    url,
    local_addr: origin.host,
    proxy_id: proxy?.id,
    error,
  };
}
