import type { AlertData, Severity } from "../../protocol/events.ts";

export type Frame = NonNullable<AlertData["frame"]>;

export interface Finding {
  category: string;
  message: string;
  /** Innermost first. The scanner picks the first that is the application's. */
  frames?: Frame[];
  severity?: Severity;
  /** A compiler's error, which holds until that compiler has built again. */
  build?: boolean;
}

/** How one toolchain prints an error. */
export interface Pattern {
  id: string;
  opens: { test(line: string): boolean };
  /** Whether `line` still belongs to the block. Without it, the error is one line. */
  continues?(line: string, block: readonly string[]): boolean;
  /** Whether the rest is sure to come, from a runtime that writes a trace line by line. */
  awaitsMore?(block: readonly string[]): boolean;
  /** Undefined when the block is no error after all. `before` are the lines that led up to it. */
  read(block: readonly string[], before: readonly string[]): Finding | undefined;
}

export const isIndented = (line: string): boolean => /^\s+\S/.test(line);

/** A numbered source line, or the marks under one. */
export const isCodeFrame = (line: string): boolean => /^\s*(?:>\s*)?(?:\d+\s*)?[|│]|^─*╯/.test(line);

/** Each line that `place` matches, by its groups `file`, `line` and `column`. */
export function framesIn(lines: readonly string[], place: RegExp): Frame[] {
  return lines.flatMap((text) => {
    const { file, line, column } = place.exec(text)?.groups ?? {};
    if (!file) return [];
    return { file, line: Number(line) || undefined, column: Number(column) || undefined };
  });
}
