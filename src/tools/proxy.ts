import { resolve } from "node:path";
import { LOG_TYPES } from "../protocol/events.ts";
import { Failure } from "../protocol/failure.ts";
import { plural } from "../protocol/text.ts";
import { formatDuration } from "../protocol/time.ts";
import type { InputOf, OutputOf } from "../protocol/tool.ts";
import type { proxyTool } from "../protocol/tools/proxy.ts";
import { bracketed, isListening, portOf } from "../proxy/addresses.ts";
import type { DevProxy } from "../proxy/proxy.ts";
import { exec } from "./proxy-exec.ts";
import type { Handler, ToolContext } from "./tool.ts";

type Input<Action> = InputOf<typeof proxyTool> & { action: Action };
type Output = OutputOf<typeof proxyTool>;
type Description = NonNullable<Output["proxies"]>[number];

const TOAST_TIMEOUT_MS = 3000;

export const handle: Handler<typeof proxyTool> = async (input, context) => {
  const { proxies } = context.services;
  switch (input.action) {
    case "start":
      return { data: await start(input, context) };
    case "stop": {
      const { project, id } = proxies.find(context.project, input.id);
      await proxies.stop(project, id);
      return { data: { success: true, message: `Proxy "${id}" has stopped.` } };
    }
    case "restart": {
      const { id, url } = await proxies.restart(context.project, input.id);
      return { data: { success: true, message: `Proxy "${id}" has restarted at ${url}` } };
    }
    case "status": {
      const proxy = proxies.find(context.project, input.id);
      const tabs = proxy.tabs.connected().map(({ id, url, title, managed }) => ({ id, url, title, managed }));
      return { data: { ...describe(proxy), log_stats: proxy.log.stats(LOG_TYPES), tabs } };
    }
    case "list": {
      const listed = proxies.list(input.global ? undefined : context.project).map(describe);
      return { data: { count: listed.length, proxies: listed } };
    }
    case "exec":
      return exec(input, context);
    case "toast":
      return { data: await toast(input, proxies.find(context.project, input.id)) };
  }
};

async function start(input: Input<"start">, { services, project, caller }: ToolContext): Promise<Output> {
  const before = services.proxies.get(project, input.id);
  const proxy = await services.proxies.start({
    ...input,
    project,
    bind_address: input.bind_address ?? (input.allow_external ? "0.0.0.0" : undefined),
    skip_tls_verify: input.skip_tls_verify ?? input.verify_tls === false,
    tls_cert: input.tls_cert && resolve(caller.cwd, input.tls_cert),
    tls_key: input.tls_key && resolve(caller.cwd, input.tls_key),
  });
  const { target, url } = proxy;
  const message = [
    before ? "It was running already." : "",
    `Open ${url} instead of ${target.origin}.`,
    (await isListening(target.hostname, portOf(target)))
      ? ""
      : "Nothing listens there yet: start the dev server.",
  ];
  return { ...addressesOf(proxy), message: message.join(" ").trim() };
}

async function toast(input: Input<"toast">, proxy: DevProxy): Promise<Output> {
  const { toast_type: type, toast_title: title, toast_message: message, toast_duration: duration } = input;
  const tabs = proxy.tabs.connected().filter((tab) => !tab.managed);
  const calls = tabs.map((tab) =>
    tab.call("toast", "show", [{ type, title, message, duration }], { timeoutMs: TOAST_TIMEOUT_MS }),
  );
  const shown = (await Promise.allSettled(calls)).filter(({ status }) => status === "fulfilled").length;
  if (shown === 0) throw new Failure(`No tab showed the toast. Ask the user to open ${proxy.url}`);
  return { success: true, message: `Shown in ${plural(shown, "tab")}.` };
}

function addressesOf(
  proxy: DevProxy,
): Omit<Description, "running" | "uptime" | "total_requests" | "project_path"> {
  const { id, target_url, bind_address } = proxy.options;
  return {
    id,
    target_url,
    listen_addr: `${bracketed(bind_address)}:${proxy.port}`,
    url: proxy.url,
    local_url: proxy.localUrl,
    bind_address,
    public_url: proxy.publicUrl ?? "",
  };
}

function describe(proxy: DevProxy): Description {
  return {
    ...addressesOf(proxy),
    running: proxy.running,
    uptime: formatDuration(Date.now() - proxy.startedAt),
    total_requests: proxy.totalRequests,
    project_path: proxy.project,
  };
}
