import { readdir, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Failure, messageOf } from "../protocol/failure.ts";
import { logWarning } from "./log.ts";
import { makeFolder } from "./paths.ts";

const MAX_FOLDER_BYTES = 256 * 1024 * 1024;
const MAX_FILES = 2000;
const PRUNE_EVERY = { files: 100, bytes: 16 * 1024 * 1024 };

/** The folder of screenshots and large replies. Past its limits the oldest files are removed. */
export class Captures {
  #written = { ...PRUNE_EVERY };

  constructor(private readonly folder: string) {}

  /** `label` only helps people to recognise the file: it may come from a page, and never forms a path. */
  async save(label: string, extension: string, content: string | Uint8Array): Promise<string> {
    const readable = label.replace(/[^\w-]+/g, "_").slice(0, 40);
    const unique = `${Date.now().toString(36)}${crypto.randomUUID().slice(0, 4)}`;
    const path = join(this.folder, `${readable}-${unique}.${extension}`);
    makeFolder(this.folder);
    try {
      await writeFile(path, content, { mode: 0o600 });
    } catch (error) {
      await rm(path, { force: true });
      throw new Failure(`Cannot write ${path} (${messageOf(error)}). Free some disk space and retry.`);
    }
    this.#written.files++;
    this.#written.bytes += content.length;
    if (this.#written.files >= PRUNE_EVERY.files || this.#written.bytes >= PRUNE_EVERY.bytes) {
      this.#written = { files: 0, bytes: 0 };
      this.#prune().catch((error) => logWarning("Could not remove old captures", error));
    }
    return path;
  }

  async #prune(): Promise<void> {
    const paths = (await readdir(this.folder)).map((name) => join(this.folder, name));
    const files = await Promise.all(paths.map(async (path) => ({ path, stats: await stat(path) })));
    files.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
    let bytes = 0;
    for (const [index, { path, stats }] of files.entries()) {
      bytes += stats.size;
      if (index >= MAX_FILES || (index > 0 && bytes > MAX_FOLDER_BYTES)) await rm(path, { force: true });
    }
  }
}
