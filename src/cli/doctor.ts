import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import { findBrowser } from "../browser/locate.ts";
import { DaemonAbsent, requestDaemon } from "../client/connection.ts";
import { statePaths } from "../platform/paths.ts";
import { findConfigFile, readConfig } from "../project/config.ts";
import { detectProject } from "../project/detect/detect.ts";
import { upward } from "../project/folders.ts";
import { serverScript } from "../project/scripts.ts";
import { trustOf } from "../project/trust.ts";
import { messageOf } from "../protocol/failure.ts";
import { VERSION } from "../protocol/version.ts";
import { CLIENT_NAMES, CLIENTS, type Client, type ClientName } from "../setup/clients.ts";
import { findRegistration } from "../setup/registration.ts";
import { selfOnPath } from "../setup/server.ts";
import { PROVIDERS } from "../tunnel/providers.ts";

/** A `note` is about something optional; a `problem` keeps a part of agnt from working. */
export interface Finding {
  status: "ok" | "note" | "problem";
  found: string;
  fix?: string;
}

type Check = () => Finding | Promise<Finding>;

const ok = (found: string): Finding => ({ status: "ok", found });
const note = (found: string, fix: string): Finding => ({ status: "note", found, fix });
const problem = (found: string, fix?: string): Finding => ({ status: "problem", found, fix });

/** Looks, and starts or changes nothing. */
export function examine(project: string): Promise<(Finding & { name: string })[]> {
  const clients = CLIENT_NAMES.filter(
    (name) => isInstalled(CLIENTS[name]) || findRegistration(name, project, Bun.env),
  );
  const none = (): Finding =>
    note("no AI client was found", `Install one, then run agnt setup <${CLIENT_NAMES.join("|")}>.`);
  const checks: Record<string, Check> = {
    agnt: binary,
    state,
    daemon,
    browser,
    project: () => projectKind(project),
    config: () => config(project),
    ...Object.fromEntries(clients.map((name) => [name, () => client(name, project)])),
    ...(clients.length === 0 && { clients: none }),
    ...Object.fromEntries(
      Object.values(PROVIDERS).map(({ program, install }) => [program, () => tunnel(program, install)]),
    ),
  };
  const run = async ([name, check]: [string, Check]): Promise<Finding & { name: string }> => ({
    name,
    ...(await Promise.try(check).catch((error) => problem(messageOf(error)))),
  });
  return Promise.all(Object.entries(checks).map(run));
}

function binary(): Finding {
  const found = `${VERSION} at ${process.execPath}`;
  if (selfOnPath()) return ok(found);
  const other = Bun.which("agnt");
  const fix = `Put ${dirname(process.execPath)} ${other ? "first " : ""}on PATH.`;
  return note(`${found}, but ${other ? `the agnt on PATH is ${other}` : "not on PATH"}`, fix);
}

function state(): Finding {
  const { home } = statePaths();
  try {
    accessSync(
      `${[...upward(home)].find((folder) => existsSync(folder))}/.`,
      constants.W_OK | constants.X_OK,
    );
    return ok(home);
  } catch {
    return problem(`${home} cannot be written to`, "Set AGNT_HOME to a folder that you can write to.");
  }
}

async function daemon(): Promise<Finding> {
  try {
    const response = await requestDaemon("/health", { signal: AbortSignal.timeout(5000) });
    const { pid, version } = (await response.json()) as { pid: number; version: string };
    if (version === VERSION) return ok(`running, pid ${pid}`);
    return problem(
      `version ${version} is running, pid ${pid}`,
      "Run agnt daemon restart, which stops its dev servers.",
    );
  } catch (error) {
    if (error instanceof DaemonAbsent) return ok("not running; it starts when it is needed");
    return problem(
      `it does not answer on ${statePaths().socket}`,
      `End the agnt-daemon process, and see ${statePaths().daemonLog}.`,
    );
  }
}

function browser(): Finding {
  const { AGNT_CDP_URL, AGNT_CHROME } = Bun.env;
  if (AGNT_CDP_URL) return ok(`attaches to ${URL.parse(AGNT_CDP_URL)?.host ?? AGNT_CDP_URL} (not tried)`);
  const path = findBrowser(Bun.env);
  if (path) return ok(path);
  if (AGNT_CHROME)
    return problem(`AGNT_CHROME is ${AGNT_CHROME}, which is no program`, "Correct it, or unset it.");
  return problem(
    "none was found, so the browser tools cannot work",
    "Install Chrome or Chromium, or set AGNT_CHROME to one.",
  );
}

function projectKind(project: string): Finding {
  const { type, name, packageManager } = detectProject(project);
  if (type === "unknown")
    return note(`${project} is no Go, Node or Python project`, "Describe how it starts with agnt init.");
  if (packageManager && packageManager !== "pip" && !Bun.which(packageManager)) {
    return problem(`${name} uses ${packageManager}, which is not on PATH`, `Install ${packageManager}.`);
  }
  const script = serverScript(project);
  return ok(`${name} (${type}, ${packageManager})${script ? `, started by its script ${script}` : ""}`);
}

async function config(project: string): Promise<Finding> {
  const file = findConfigFile(project);
  if (!file) return ok("none; agnt init writes one");
  const { warnings } = await readConfig(file);
  if (trustOf(file, statePaths()) !== "trusted")
    return problem(`${file.path} is not trusted, so it is ignored`, "Review it with agnt trust.");
  return warnings.length > 0 ? note(warnings.join(" "), "Correct it, then run agnt trust.") : ok(file.path);
}

function isInstalled({ program, userFiles }: Client): boolean {
  return Boolean(program && Bun.which(program)) || userFiles(Bun.env).some((file) => existsSync(file));
}

function client(name: ClientName, project: string): Finding {
  const { file, command } = findRegistration(name, project, Bun.env) ?? {};
  const fix = `Run agnt setup ${name}.`;
  if (!file) return note("agnt is not registered with it", fix);
  return Bun.which(command ?? "agnt")
    ? ok(`registered in ${file}`)
    : problem(`${file} starts ${command ?? "agnt"}, which was not found`, fix);
}

function tunnel(program: string, install: string): Finding {
  const path = Bun.which(program);
  return path ? ok(path) : note("not installed; only its tunnels need it", `Install it: ${install}.`);
}
