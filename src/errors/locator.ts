import { resolve } from "node:path";
import {
  isIgnored,
  LEAST_UPPER_BOUND,
  originalPositionFor,
  sourceContentFor,
} from "@jridgewell/trace-mapping";
import type { AlertData } from "../protocol/events.ts";
import { oneLine } from "../protocol/text.ts";
import type { SourceLocation } from "./entry.ts";
import { type Frame, isApplicationCode } from "./frames.ts";
import { findSource, inProject, readProjectFile, sameText } from "./project-files.ts";
import type { Scripts } from "./scripts.ts";

const MAX_LINE_LENGTH = 160;

/** Turns positions in served or built code into lines of the project. */
export class Locator {
  constructor(private readonly scripts: Scripts) {}

  /** The first frame that is the app's own. Failing that, the first that could not be mapped, marked so. */
  async firstInApp(project: string, frames: readonly Frame[]): Promise<SourceLocation | undefined> {
    let unmapped: SourceLocation | undefined;
    for (const frame of frames) {
      const location = await this.locate(project, frame);
      if (location?.mapped) return location;
      unmapped ??= location;
    }
    return unmapped;
  }

  /** Nothing, for a position in a library's code. */
  async locate(project: string, { url, line, column }: Frame): Promise<SourceLocation | undefined> {
    const served = {
      file: url.replace(/^https?:\/\/(?:localhost|127\.0\.0\.1):\d+|\?.*$/g, ""),
      line,
      column,
      mapped: false,
    };
    const script = await this.scripts.load(project, url);
    if (!script) return served;
    const { map, text } = script;
    if (!map) {
      // Served as it was written, if the project has a file with just that text.
      const file = url.startsWith("http") ? await findSource(project, url, text) : undefined;
      const asWritten = file && sameText(await readProjectFile(project, file), text);
      return asWritten ? { file, line, column, text: lineOf(text, line), mapped: true } : served;
    }
    const position = { line, column: Math.max(0, column - 1) };
    let original = originalPositionFor(map, position);
    if (original.source === null)
      original = originalPositionFor(map, { ...position, bias: LEAST_UPPER_BOUND });
    if (original.source === null) return served;
    if (!isApplicationCode(original.source) || isIgnored(map, original.source)) return undefined;
    const content = sourceContentFor(map, original.source) ?? undefined;
    const file = await findSource(project, original.source, content);
    if (!file) return served;
    const source = content ?? (await readProjectFile(project, file));
    return {
      file,
      line: original.line,
      column: original.column + 1,
      text: lineOf(source, original.line),
      mapped: true,
    };
  }

  /** Where a process's error points, through the map of a built file if it has one. */
  async ofAlert(project: string, { frame, cwd }: AlertData): Promise<SourceLocation | undefined> {
    if (!frame) return undefined;
    const { line, column } = frame;
    const path = resolve(cwd, frame.file);
    const file = (await inProject(project, path)) ?? (await findSource(project, frame.file));
    if (!file) return { file: frame.file, line, column, mapped: false };
    const url = Bun.pathToFileURL(resolve(project, file)).href;
    if (line && (await this.scripts.load(project, url))?.map)
      return this.locate(project, { url, line, column: column ?? 1 });
    return { file, line, column, text: lineOf(await readProjectFile(project, file), line), mapped: true };
  }
}

function lineOf(source: string | undefined, line: number | undefined): string | undefined {
  const text = line ? source?.split("\n", line)[line - 1] : undefined;
  return text ? oneLine(text.slice(0, 10 * MAX_LINE_LENGTH), MAX_LINE_LENGTH) : undefined;
}
