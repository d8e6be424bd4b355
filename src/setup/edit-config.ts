import { mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { replaceFile } from "../platform/replace-file.ts";
import { tableOf } from "../project/json.ts";
import { codeOf, Failure, messageOf } from "../protocol/failure.ts";
import type { Client, Entry, Server } from "./clients.ts";
import { MAX_FILE_BYTES, SERVER_NAME } from "./format.ts";
import { formatOf } from "./formats.ts";
import { isAgnt, wordsOf } from "./registration.ts";

const BOM = "\ufeff";

/** What a new file would hold. */
export function snippet(path: string, client: Client, server: Server): string {
  return formatOf(path).edit("", client.key, client.entry(server)).trimEnd();
}

/** Adds agnt's entry to a client's file, or without a `server` removes it. False when it was so already. */
export function editConfig(path: string, client: Client, server: Server | undefined): boolean {
  const refuse = (why: string): Failure =>
    new Failure(
      `${path} ${why}, and was left as it is. Fix it and retry, or edit it yourself: --print shows the entry.`,
    );
  const format = formatOf(path);
  const saved = readSaved(path, refuse);
  const text = saved.replace(BOM, "").replaceAll("\r\n", "\n");
  let config: Entry;
  try {
    config = format.parse(text);
  } catch (error) {
    throw refuse(`cannot be parsed (${messageOf(error)})`);
  }
  const servers = tableOf(config[client.key] ?? {});
  if (!servers) throw refuse(`has a ${client.key} that is not a table of servers`);
  const { [SERVER_NAME]: old, ...others } = servers;
  const fields = server && changesTo(tableOf(old), client, server);
  if (fields ? Object.keys(fields).length === 0 : old === undefined) return false;

  // An edit is kept only if the file then says just what it should.
  const wanted = {
    ...config,
    [client.key]: fields ? { ...others, [SERVER_NAME]: { ...tableOf(old), ...fields } } : others,
  };
  let edited: string | undefined;
  try {
    edited = format.edit(text, client.key, fields);
    if (!Bun.deepEquals({ [client.key]: {}, ...format.parse(edited) }, wanted)) edited = undefined;
  } catch {
    edited = undefined;
  }
  if (edited === undefined) throw refuse("has its servers in a form that agnt cannot edit safely");
  save(
    path,
    (saved.startsWith(BOM) ? BOM : "") + (saved.includes("\r\n") ? edited.replaceAll("\n", "\r\n") : edited),
  );
  return true;
}

/** Only the command line is ours. The user's flags and other settings in an existing entry stay. */
function changesTo(old: Entry | undefined, client: Client, server: Server): Entry {
  const [command, ...args] = wordsOf(old);
  const entry = client.entry(isAgnt(command) && args.length > 0 ? { ...server, args } : server);
  const changes = Object.entries(entry).filter(([name, value]) =>
    old && name !== "command" && name !== "args"
      ? name === "type" && !(name in old)
      : !Bun.deepEquals(old?.[name], value),
  );
  return Object.fromEntries(changes);
}

function readSaved(path: string, refuse: (why: string) => Failure): string {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error("it is no ordinary file");
    if (stats.size > MAX_FILE_BYTES) throw new Error("it is over 64 MB");
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(path));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return "";
    throw refuse(error instanceof TypeError ? "is not UTF-8 text" : `cannot be read (${messageOf(error)})`);
  }
}

function save(path: string, text: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    replaceFile(path, text);
  } catch (error) {
    throw new Failure(
      `Cannot write ${path} (${messageOf(error)}). Check its rights, or add the entry yourself: --print shows it.`,
    );
  }
}
