import { dirname, resolve } from "node:path";
import { PATTERN_IDS } from "../../process/alerts/scanner.ts";
import type { AlertSettings } from "../../process/record.ts";
import { compilePattern } from "../../process/user-pattern.ts";
import { compileUrlMatcher } from "../../process/watch.ts";
import { Failure, messageOf } from "../../protocol/failure.ts";
import {
  CONFIG_VERSION,
  type Config,
  type ProxyConfig,
  type ScriptConfig,
  TOAST_POSITIONS,
} from "../config-format.ts";
import { Mistake, readKdl, type Setting } from "./document.ts";
import { block, flag, integer, oneOf, text, texts, variables } from "./values.ts";

const MAX_ENTRIES = 100;
const port = integer(1, 65_535);
const entries = ({ children }: Setting): Setting[] => children;

/** A mistake is thrown with its line; what is only doubtful is in the config's `warnings`. */
export async function parseConfig(path: string, source: string): Promise<Config> {
  const placed = ({ line, message }: Mistake): string => `${path}:${line}: ${message.replace(/\.$/, "")}.`;
  const warnings: Mistake[] = [];
  try {
    const config = await readConfig(readKdl(source), dirname(path), warnings);
    return {
      path,
      ...config,
      warnings: warnings
        .toSorted((a, b) => a.line - b.line)
        .slice(0, 10)
        .map(placed),
    };
  } catch (error) {
    throw error instanceof Mistake ? new Failure(placed(error)) : error;
  }
}

async function readConfig(
  settings: Setting[],
  folder: string,
  warnings: Mistake[],
): Promise<Omit<Config, "path" | "warnings">> {
  const version = settings.find(({ name }) => name === "version");
  if (version && Number(version.values[0]) > CONFIG_VERSION) {
    throw new Mistake(
      version.line,
      `this is format ${text(version)}, and this agnt reads up to ${CONFIG_VERSION}. Upgrade agnt`,
    );
  }
  const keys = { scripts: entries, proxies: entries, toast: entries, alerts: entries, ai: entries };
  const top = block(settings, { ...keys, version: integer(1, CONFIG_VERSION), proxy: olderProxy }, warnings);
  const [scriptNodes, proxyNodes] = [
    named(top.scripts),
    named([...(top.proxies ?? []), ...(top.proxy ?? [])]),
  ];

  const scripts = await Promise.all(scriptNodes.map((node) => readScript(node, folder, warnings)));
  for (const node of scriptNodes) checkDependencies([node.name], scripts, node.line);
  const toastKeys = {
    duration: integer(0, 3_600_000),
    position: oneOf(...TOAST_POSITIONS),
    maxVisible: integer(1, 20),
  };
  return {
    scripts,
    proxies: proxyNodes.map((node) => readProxy(node, top.proxy?.includes(node) ?? false, warnings)),
    toast: {
      duration: 4000,
      position: "bottom-right",
      maxVisible: 3,
      ...block(top.toast ?? [], toastKeys, warnings),
    },
    alerts: await readAlerts(top.alerts ?? [], warnings),
    ai: {
      env: {},
      ...block(top.ai ?? [], { systemPrompt: text, appendSystemPrompt: text, env: variables }, warnings),
    },
  };
}

function olderProxy(setting: Setting): Setting[] {
  return [{ ...setting, name: text(setting), values: [] }];
}

function named(nodes: Setting[] = []): Setting[] {
  for (const [at, { name, line }] of nodes.entries()) {
    if (at >= MAX_ENTRIES) throw new Mistake(line, `a block holds at most ${MAX_ENTRIES} entries`);
    if (!/^\S(?:.{0,98}\S)?$/.test(name))
      throw new Mistake(line, "a name has 1 to 100 characters, and no space at its ends");
    if (nodes.findIndex((other) => other.name === name) < at)
      throw new Mistake(line, `${name} is defined twice; rename one`);
  }
  return nodes;
}

async function readScript(node: Setting, folder: string, warnings: Mistake[]): Promise<ScriptConfig> {
  const { name, line, values, children } = node;
  if (values.length > 0)
    throw new Mistake(line, `a script's settings go in a block, like ${name} { run "…"; }`);
  const lists = { args: texts, urlMatchers: texts, dependsOn: texts };
  const keys = {
    run: text,
    command: text,
    cwd: text,
    env: variables,
    autostart: flag,
    autoRestart: flag,
    ...lists,
  };
  const read = block(children, keys, warnings);
  if (read.run && read.command) throw new Mistake(line, `${name} has both run and command; keep one`);
  for (const matcher of read.urlMatchers ?? []) {
    if (!matcher.includes("{url}"))
      throw new Mistake(line, `each of ${name}'s url-matchers needs {url}, like "Local: {url}"`);
    await atLine(line, compileUrlMatcher(matcher));
  }
  const defaults = {
    args: [],
    env: {},
    autostart: false,
    autoRestart: false,
    urlMatchers: [],
    dependsOn: [],
  };
  return { name, ...defaults, ...read, cwd: resolve(folder, read.cwd?.replaceAll("\\", "/") ?? "") };
}

/** Follows `chain`'s last script to those that it depends on. */
function checkDependencies(
  chain: string[],
  scripts: ScriptConfig[],
  line: number,
  cleared = new Set<string>(),
): void {
  for (const next of scripts.find(({ name }) => name === chain.at(-1))?.dependsOn ?? []) {
    if (next === chain[0])
      throw new Mistake(line, `depends-on goes in a circle: ${[...chain, next].join(" → ")}`);
    if (cleared.has(next)) continue;
    checkDependencies([...chain, next], scripts, line, cleared.add(next));
  }
}

function readProxy(
  { name, line, values, children }: Setting,
  older: boolean,
  warnings: Mistake[],
): ProxyConfig {
  const targetKeys = { script: text, url: text, target: text, targetUrl: text, port, host: text };
  const keys = {
    ...targetKeys,
    autostart: flag,
    listenPort: port,
    bind: text,
    maxLogSize: integer(1, 100_000),
  };
  const { script, url, target, targetUrl, port: targetPort, host, ...rest } = block(children, keys, warnings);
  const address = targetPort && `http://${host ?? "localhost"}:${targetPort}`;
  const urls = [url, target, targetUrl, address].filter((given) => typeof given === "string");
  if (values.length > 0 || urls.length + (script ? 1 : 0) !== 1 || (host && !targetPort)) {
    throw new Mistake(
      line,
      `${name} needs one target: a script, a url, or a port (with its host), like ${name} { port 3000; }`,
    );
  }
  return { name, script, url: urls[0], autostart: older, ...rest };
}

async function readAlerts(settings: Setting[], warnings: Mistake[]): Promise<AlertSettings> {
  const { disable = [], patterns: nodes } = block(settings, { disable: texts, patterns: entries }, warnings);
  const patterns: AlertSettings["patterns"] = [];
  for (const { name: id, line, children } of named(nodes)) {
    const { pattern, severity = "error" } = block(
      children,
      { pattern: text, severity: oneOf("error", "warning") },
      warnings,
    );
    if (!pattern) throw new Mistake(line, `${id} needs a pattern, like ${id} { pattern "^FATAL"; }`);
    await atLine(line, compilePattern("pattern", pattern));
    patterns.push({ id, pattern, severity });
  }
  const known = [...PATTERN_IDS, ...patterns.map(({ id }) => id)];
  for (const id of disable.filter((given) => !known.includes(given))) {
    const line = settings.find(({ values }) => values.includes(id))?.line ?? 1;
    warnings.push(
      new Mistake(line, `no pattern has the id ${JSON.stringify(id)} (the ids are ${known.join(", ")})`),
    );
  }
  return { disable, patterns };
}

async function atLine(line: number, check: Promise<unknown>): Promise<void> {
  await check.catch((error) => {
    throw new Mistake(line, messageOf(error));
  });
}
