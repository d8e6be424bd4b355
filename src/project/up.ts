import { displayCommand } from "../process/command.ts";
import { openPortsOf } from "../process/health.ts";
import type { ManagedProcess } from "../process/process.ts";
import { summaryOf } from "../process/status.ts";
import { settled } from "../process/wait.ts";
import { Failure } from "../protocol/failure.ts";
import type { UpReport } from "../protocol/project.ts";
import type { DevProxy } from "../proxy/proxy.ts";
import type { LoadedConfig } from "./config.ts";
import type { ProxyConfig } from "./config-format.ts";
import { type Launch, ScriptFailure, URL_DEADLINE_MS } from "./launch.ts";
import { serverScript } from "./scripts.ts";

/** The id of the proxy that goes in front of a detected dev script. */
const APP_PROXY = "app";
/** A server that listens, and has printed no URL for this long, is not waited for. */
const SILENT_SERVER_MS = 20_000;

export interface Plan {
  scripts: string[];
  /** Those with a script start only if that script does. */
  proxies: ProxyConfig[];
  notice?: string;
}

export function planFor(
  { project, config, notice, autostartOnly }: LoadedConfig & { project: string; autostartOnly: boolean },
  proxyBefore: (script: string) => string | undefined,
): Plan {
  const proxies = config?.proxies.filter(({ autostart, script }) => autostart || script) ?? [];
  const scripts = [
    ...(config?.scripts ?? []).flatMap(({ name, autostart }) => (autostart ? name : [])),
    ...proxies.flatMap(({ autostart, script }) => (autostart && script) || []),
  ];
  if (autostartOnly || scripts.length > 0 || proxies.some(({ autostart }) => autostart))
    return { scripts, proxies, notice };

  const script = serverScript(project, config);
  if (!script) {
    const next = notice ?? "Run agnt up in the project's folder, or describe the project with agnt init.";
    throw new Failure(`${project} has no dev, start or serve script. ${next}`);
  }
  // An agent may have put its own proxy in front already, under any id.
  const name = proxyBefore(script) ?? APP_PROXY;
  const followed = proxies.some((proxy) => proxy.script === script);
  return { scripts: [script], proxies: followed ? proxies : [{ name, script, autostart: true }], notice };
}

/** Starts all that it can: one entry that fails keeps none of the others from starting. */
export async function bringUp(
  plan: Plan,
  launch: Launch,
  open: (proxy: ProxyConfig, target: string) => Promise<DevProxy>,
  signal: AbortSignal,
): Promise<UpReport> {
  const report: UpReport = {
    urls: [],
    processes: [],
    proxies: [],
    notices: plan.notice ? [plan.notice] : [],
    failures: [],
  };
  const attempt = (work: Promise<unknown>): Promise<unknown> =>
    work.catch((error) => {
      if (!(error instanceof Failure)) throw error;
      report.notices.push(error.message);
      report.failures.push({
        message: error.message,
        output: error instanceof ScriptFailure ? error.output : undefined,
      });
    });
  const openAt = async (config: ProxyConfig, target: string): Promise<void> => {
    const { id, url, localUrl, options } = await open(config, target);
    report.proxies.push({ id, url, local_url: localUrl, target_url: options.target_url });
  };
  const bare: string[] = [];
  const follow = async (name: string): Promise<void> => {
    const process = await launch.ensure(name);
    const followers = plan.proxies.filter(({ script }) => script === name);
    await (followers.length > 0 ? waitForUrl(process, signal) : settled(process, { signal }));
    const { id, state, spec, urls } = process;
    report.processes.push({ id, command: displayCommand(spec.command), state, summary: summaryOf(process) });
    const [url] = urls;
    if (state === "failed" || (!process.active && followers.length > 0)) throw new ScriptFailure(process);
    if (url) await Promise.all(followers.map((proxy) => attempt(openAt(proxy, url))));
    else if (followers.length > 0) report.notices.push(noUrlYet(name, await openPortsOf(process)));
    bare.push(...urls);
  };

  // Asking for a script asks for those that it depends on.
  for (const name of plan.scripts) launch.ensure(name).catch(() => {});
  await Promise.all([
    ...[...launch.touched.keys()].map((name) => attempt(follow(name))),
    ...plan.proxies.map((proxy) => proxy.url && attempt(openAt(proxy, proxy.url))),
  ]);
  const place = (id: string): number => plan.proxies.findIndex(({ name }) => name === id);
  report.proxies.sort((a, b) => place(a.id) - place(b.id));
  return { ...report, urls: report.proxies.length > 0 ? report.proxies.map(({ url }) => url) : bare };
}

async function waitForUrl(process: ManagedProcess, signal: AbortSignal): Promise<void> {
  await settled(process, { signal, atLeastMs: SILENT_SERVER_MS });
  if (process.active && process.urls.length === 0 && (await openPortsOf(process)).length === 0)
    await settled(process, { signal, atLeastMs: URL_DEADLINE_MS - SILENT_SERVER_MS });
}

/** A port may be anything's, so it is for the user to say that it is the app. */
function noUrlYet(script: string, ports: number[]): string {
  const waiting = `${script} has printed no URL yet. Its proxy starts when it does.`;
  if (ports.length === 0) return waiting;
  const command = `agnt proxy start ${APP_PROXY} http://localhost:${ports[0]}`;
  return `${waiting} It listens on ${ports.join(" and ")}; if that is the app, run: ${command}`;
}
