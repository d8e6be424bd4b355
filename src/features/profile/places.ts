import { basename } from "node:path";
import { filesWhere, readProjectFile } from "../../core/source/project-files.ts";
import type { ScriptMap } from "../../core/source/script-map.ts";
import { findInTemplates } from "../../core/source/templates.ts";
import type { Site } from "../../core/timeline/kinds/runtime.ts";
import type { AppScript } from "../browser/chromium/debugger/app-script.ts";
import type { ManagedTab } from "../browser/chromium/managed-tab.ts";
import type { Workspace } from "../browser/workspace.ts";
import { originOf } from "../inbox/origin.ts";
import { traitsOf, unsizedImage } from "./page-profiler.ts";

const MAX_FILES = 2000;
const BODY_LINES = 10;

/** A function or a call, as a profile names it: lines and columns count from 0. */
export interface Frame {
  scriptId: string | number;
  url: string;
  lineNumber: number;
  columnNumber: number;
}

export function formatSite(site: Partial<Site> | undefined): string | undefined {
  return site?.file && [site.file, site.line].filter(Boolean).join(":");
}

/**
 * A compiler writes the head of some functions itself, such as the one for a Vue template. In a script that was made
 * from one file of the app's, such a function is placed by the first lines of its body.
 */
async function placeInBody(map: ScriptMap, url: string, head: number): Promise<Site | undefined> {
  const path = URL.parse(url)?.pathname ?? "";
  for (let lineNumber = head + 1; lineNumber <= head + BODY_LINES; lineNumber++) {
    const place = await map.placeOf({ lineNumber, columnNumber: 0 });
    if (place) return path.endsWith(`/${encodeURI(basename(place.file))}`) ? place : undefined;
  }
  return undefined;
}

/** Finds the source lines of what a profile names. It remembers a tab's scripts past the end of their documents. */
export class Places implements Disposable {
  readonly #scripts: Map<string, AppScript>;
  readonly #known = new Map<string, Promise<string | undefined>>();
  readonly #remember = (script: AppScript): unknown =>
    this.#scripts.set(`${script.id} ${script.url}`, script);

  constructor(
    private readonly workspace: Workspace,
    private readonly tab: ManagedTab,
  ) {
    this.#scripts = new Map();
    tab.debugger.scripts.forEach(this.#remember);
    tab.debugger.on("script", this.#remember);
  }

  /** Nothing, for a library's code. */
  ofFrame({ scriptId, url, lineNumber, columnNumber }: Frame): Promise<string | undefined> {
    const key = `${url} ${lineNumber} ${columnNumber}`;
    const find = async (): Promise<string | undefined> => {
      const script = this.#scripts.get(`${scriptId} ${url}`);
      if (!script || lineNumber < 0) return undefined;
      const map = await script.map();
      if (map)
        return formatSite(
          (await map.placeOf({ lineNumber, columnNumber })) ?? (await placeInBody(map, url, lineNumber)),
        );
      if (script.hasSourceMap) return undefined;
      const { project, parts } = this.workspace;
      return formatSite(
        await parts.sources.locate(project, { url, line: lineNumber + 1, column: columnNumber + 1 }),
      );
    };
    const found = this.#known.get(key) ?? find().catch(() => undefined);
    this.#known.set(key, found);
    return found;
  }

  async firstOf(frames: Frame[]): Promise<string | undefined> {
    return (await Promise.all(frames.map((frame) => this.ofFrame(frame)))).find(Boolean);
  }

  async ofStack(stack: string): Promise<string | undefined> {
    const { project, parts } = this.workspace;
    return formatSite(await parts.sources.ofStack(project, stack));
  }

  imageAmong(urls: string[]): Promise<number | undefined> {
    return unsizedImage(this.tab, urls).catch(() => undefined);
  }

  async ofElement(backendNodeId: number): Promise<{ name: string; source?: string } | undefined> {
    const { project, parts } = this.workspace;
    const traits = await traitsOf(this.tab, backendNodeId);
    if (!traits) return undefined;
    const { source } = await originOf(parts.sources, project, traits.clues);
    return { name: traits.name, source: source ?? (await this.ofAttribute(traits.values)) };
  }

  /** The one line of a template, or else of any source file, that has one of these as an attribute's value. */
  async ofAttribute(values: string[]): Promise<string | undefined> {
    const { project } = this.workspace;
    for (const value of values) {
      const site = await findInTemplates(project, value);
      if (site) return formatSite(site);
    }
    const files = await filesWhere(project, (name) =>
      /\.(?:[cm]?[jt]sx?|vue|svelte|astro|py|rb|go)$/.test(name),
    );
    const found = values.map((): string[] => []);
    for (const file of files.slice(0, MAX_FILES))
      for (const [at, text] of ((await readProjectFile(project, file)) ?? "").split("\n").entries())
        for (const [which, value] of values.entries())
          if (text.includes(`="${value}"`) || text.includes(`='${value}'`))
            found[which]?.push(`${file}:${at + 1}`);
    return found.find((lines) => lines.length === 1)?.[0];
  }

  [Symbol.dispose](): void {
    this.tab.debugger.off("script", this.#remember);
  }
}
