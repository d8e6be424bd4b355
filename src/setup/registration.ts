import { join } from "node:path";
import { readTextFile } from "../platform/text-file.ts";
import { upward } from "../project/folders.ts";
import { tableOf } from "../project/json.ts";
import {
  CLIENTS,
  type ClientName,
  claudeFolder,
  clientNamed,
  type Entry,
  type Environment,
} from "./clients.ts";
import { MAX_FILE_BYTES, SERVER_NAME } from "./format.ts";
import { formatOf } from "./formats.ts";

export interface Registration {
  file: string;
  /** The program that the entry starts; absent for the Claude Code plugin. */
  command?: string;
}

/** Whether the client has agnt's MCP server here. Undefined for a command that `agnt setup` does not know. */
export function isRegistered(
  client: string,
  project: string,
  env: Environment = Bun.env,
): boolean | undefined {
  const name = clientNamed(client);
  return name && findRegistration(name, project, env) !== undefined;
}

export function findRegistration(
  name: ClientName,
  project: string,
  env: Environment,
): Registration | undefined {
  const { userFiles, projectFiles, key } = CLIENTS[name];
  const folders = [...upward(project)];
  for (const file of [
    ...folders.flatMap((folder) => projectFiles.map((path) => join(folder, path))),
    ...userFiles(env),
  ]) {
    const config = read(file);
    // `claude mcp add` without a scope keeps the server under the project's path.
    const scopes = [config, ...folders.map((folder) => tableOf(tableOf(config.projects)?.[folder]))];
    const servers = scopes.flatMap((scope) => Object.entries(tableOf(scope?.[key]) ?? {}));
    for (const [title, entry] of servers) {
      const command = wordsOf(tableOf(entry))[0];
      if (title === SERVER_NAME || isAgnt(command)) return { file, command };
    }
  }
  if (name !== "claude") return undefined;
  const settings = ["settings.local.json", "settings.json"].map((file) => join(project, ".claude", file));
  const file = [...settings, join(claudeFolder(env), "settings.json")].find(enablesPlugin);
  return file ? { file } : undefined;
}

/** An entry's command line, whether it keeps its arguments apart or not. */
export function wordsOf(entry: Entry | undefined): string[] {
  return [entry?.command, entry?.args].flat().filter((word) => typeof word === "string");
}

export function isAgnt(command: string | undefined): boolean {
  return /(?:^|[\\/])(?:agnt|devtool-mcp)(?:\.exe)?$/.test(command ?? "");
}

function enablesPlugin(file: string): boolean {
  const plugins = Object.entries(tableOf(read(file).enabledPlugins) ?? {});
  return plugins.some(([id, enabled]) => enabled && id.startsWith(`${SERVER_NAME}@`));
}

/** A file that its client cannot read registers nothing. */
function read(file: string): Entry {
  try {
    return formatOf(file).parse(readTextFile(file, MAX_FILE_BYTES) ?? "");
  } catch {
    return {};
  }
}
