import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { z } from "zod";
import { fileNameFor, makeFolder } from "../platform/paths.ts";
import { Failure, messageOf, unknownId } from "../protocol/failure.ts";

const FORMAT = 1;
const NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_. @+-]*(?<![. ])$/u;

const size = z.object({ width: z.number(), height: z.number() });

/** The original agnt's `metadata.json`, which has no `version`, with optional fields added. */
const metadataSchema = z.object({
  version: z.number().default(FORMAT),
  name: z.string(),
  timestamp: z.string(),
  git_commit: z.string().default(""),
  git_branch: z.string().default(""),
  project: z.string().optional(),
  pages: z.array(
    z.object({
      url: z.string(),
      viewport: size,
      screenshot: z.string(),
      timestamp: z.string().default(""),
      /** The id of the proxy that it was taken through, whose port may differ by the time of a compare. */
      proxy_id: z.string().optional(),
      masked: z.array(size.extend({ x: z.number(), y: z.number() })).optional(),
    }),
  ),
  config: z
    .object({ diff_threshold: z.number().default(0.01), mask: z.array(z.string()).optional() })
    .prefault({}),
});

export type Baseline = z.output<typeof metadataSchema>;
export type BaselinePage = Baseline["pages"][number];
export type NewBaseline = Omit<Baseline, "version" | "pages"> & {
  pages: (Omit<BaselinePage, "screenshot"> & { png: Uint8Array })[];
};

/** The folder `baselines/`: one folder a name, with its PNG files and `metadata.json`. */
export class BaselineStore {
  constructor(private readonly root: string) {}

  names(): string[] {
    const entries = existsSync(this.root) ? readdirSync(this.root) : [];
    const names = entries.map((entry) => entry.replace(/^\.old-/, "")).filter((name) => NAME.test(name));
    return [...new Set(names)]
      .filter((name) => existsSync(join(this.folderOf(name), "metadata.json")))
      .sort();
  }

  folderOf(name: string): string {
    if (!NAME.test(name)) {
      throw new Failure(
        `${JSON.stringify(name)} cannot name a baseline. Use letters, digits, spaces, dots, hyphens and underscores.`,
      );
    }
    const [folder, replaced] = [join(this.root, name), join(this.root, `.old-${name}`)];
    // A crash between the two renames of `save` leaves the earlier baseline whole, under its other name.
    if (!existsSync(folder) && existsSync(replaced)) renameSync(replaced, folder);
    return folder;
  }

  read(name: string): Baseline {
    const path = join(this.#existing(name), "metadata.json");
    const json = attempt(() => JSON.parse(readFileSync(path, "utf8").replace(/^\ufeff/, "")));
    if (json?.version > FORMAT)
      throw new Failure(`${path} was written by a newer agnt. Upgrade agnt to read it.`);
    const parsed = metadataSchema.safeParse(json);
    if (parsed.success) return { ...parsed.data, name };
    throw new Failure(`${path} is damaged. Restore it, or delete the baseline and take it again.`);
  }

  /** A file name from the metadata never leads out of its folder. */
  pathOf(name: string, { screenshot }: BaselinePage): string {
    return join(this.folderOf(name), basename(screenshot.replaceAll("\\", "/")));
  }

  /** The new baseline appears whole or not at all. */
  save({ pages, ...about }: NewBaseline): Baseline {
    const folder = this.folderOf(about.name);
    const [draft, replaced] = [join(this.root, `.new-${about.name}`), join(this.root, `.old-${about.name}`)];
    try {
      for (const leftover of [draft, replaced]) rmSync(leftover, { recursive: true, force: true });
      makeFolder(draft);
      const saved = pages.map(({ png, ...page }) => {
        const screenshot = `${fileNameFor(`${page.url}_${page.viewport.width}x${page.viewport.height}`)}.png`;
        writeFileSync(join(draft, screenshot), png, { flush: true });
        return { ...page, screenshot };
      });
      const baseline = { version: FORMAT, ...about, pages: saved };
      writeFileSync(join(draft, "metadata.json"), JSON.stringify(baseline, null, 2), { flush: true });
      if (existsSync(folder)) renameSync(folder, replaced);
      renameSync(draft, folder);
      rmSync(replaced, { recursive: true, force: true });
      return baseline;
    } catch (error) {
      rmSync(draft, { recursive: true, force: true });
      throw new Failure(
        `Cannot write the baseline (${messageOf(error)}); the earlier one is kept. Free some disk space and retry.`,
      );
    }
  }

  /** The project that took it, where it is readable and says. */
  ownerOf(name: string): string | undefined {
    return attempt(() => this.read(name).project);
  }

  remove(name: string): void {
    for (const folder of [join(this.root, `.old-${basename(this.#existing(name))}`), this.folderOf(name)]) {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  #existing(name: string): string {
    const folder = this.folderOf(name);
    if (existsSync(folder)) return folder;
    throw unknownId("baseline", name, this.names(), 'Take one with snapshot {action:"baseline", name}.');
  }
}

function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
