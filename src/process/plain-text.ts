import { withoutControls } from "../protocol/text.ts";

/** Output as lines that a terminal would have shown: no escape codes, and a progress bar only as it ended. */
export function plainLines(output: string): string[] {
  const lines = output.split("\n").map(plainLine);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

export function plainLine(line: string): string {
  const text = Bun.stripANSI(line);
  return withoutControls(text.includes("\r") ? (text.split("\r").findLast(Boolean) ?? "") : text);
}
