import { stackFrames } from "./javascript.ts";
import { type Finding, framesIn, isCodeFrame, isIndented, type Pattern } from "./pattern.ts";

const TSC =
  /^(?:(?<file>\S.*?)[(:](?<line>\d+)[,:](?<column>\d+)(?:\):| -) )?error (?<code>TS\d+): (?<message>.*)/;

export const tsc: Pattern = {
  id: "tsc",
  opens: /(?:^|\): | - )error TS\d+: /,
  continues: (line) => line === "" || isIndented(line) || /^\d+ /.test(line),
  read(block): Finding | undefined {
    const { code, message = "" } = TSC.exec(block[0] ?? "")?.groups ?? {};
    return code
      ? { category: code, message, frames: framesIn(block.slice(0, 1), TSC), build: true }
      : undefined;
  },
};

const VITE =
  /\[vite\] (?:\(\w+\) )?(?:Internal server error|Pre-transform error): (.*)|^error during build:|^\(!\) Failed to run dependency scan/;
/** The line that holds the cause when the first only counts errors: Oxc's form, then esbuild's. */
const VITE_CAUSE = /^\s*\[[\w:-]+\] (.+)|(?:: ERROR:|\[ERROR\]) (.+)/;
/** Vue names the file, and Svelte a page of its docs, on a line of its own. */
const BARE_ADDRESS = /^(?:https?:\/\/|\/|[A-Z]:[\\/]).*\S$/;
/** Svelte puts the place before its message. */
const LEADING_PLACE = /^(?:\/|[A-Z]:).*?\.\w+:\d+:\d+ /;
const VITE_PLACES = [
  /╭─\[ ?(?<file>.+?):(?<line>\d+):(?<column>\d+) ?\]/,
  /^\s*[Ff]ile: (?<file>.+?)(?:\?[^:]*)?(?::(?<line>\d+|undefined):(?<column>\d+|NaN))?$/,
  /^\s*(?<file>\S+?):(?<line>\d+):(?<column>\d+):/,
];

export const vite: Pattern = {
  id: "vite",
  opens: VITE,
  continues: (line, block) =>
    line === "" ||
    isIndented(line) ||
    isCodeFrame(line) ||
    VITE_CAUSE.test(line) ||
    /^file: /.test(line) ||
    BARE_ADDRESS.test(line) ||
    block.at(-1) === "error during build:",
  read(block): Finding {
    const [first = "", ...rest] = block;
    const own = VITE.exec(first)?.[1] ?? rest.find(Boolean)?.trim() ?? first;
    const cause = rest.map((line) => VITE_CAUSE.exec(line)).find(Boolean);
    const onlyCounts = /failed with \d+ error/.test(own) || first.startsWith("(!)");
    const places = VITE_PLACES.flatMap((place) => framesIn(rest, place));
    const message = (onlyCounts && (cause?.[1] ?? cause?.[2])) || own.replace(LEADING_PLACE, "");
    // Without a source file it is server-side code that threw.
    if (places.length === 0 && !onlyCounts && VITE.exec(first)?.[1]) {
      return { category: "Vite", message, frames: stackFrames(block) };
    }
    // Oxc's path is relative to Vite's root, which the `File:` line settles.
    const whole = places.find(({ file }) => file.endsWith(`/${places[0]?.file}`))?.file;
    const frames = places.map((place, at) => (at === 0 && whole ? { ...place, file: whole } : place));
    return { category: "Build error", message, frames, build: true };
  },
};

const NEXT = /^(?: ?⨯ )?(?<file>\.\/\S.*?\.\w+)(?::(?<line>\d+):(?<column>\d+))?$/;

export const next: Pattern = {
  id: "next",
  opens: NEXT,
  continues: (line, block) => block.length === 1 || line === "" || isIndented(line) || isCodeFrame(line),
  awaitsMore: (block) => block.length === 1,
  read(block): Finding | undefined {
    const [first = "", second = ""] = block;
    // Without the cross, as `next build` prints it, a path is an error's only above a code frame.
    if (!second || !(first.includes("⨯") || block.some(isCodeFrame))) return undefined;
    const message = second.replace(/^Error: +(?:[x×] )?/, "");
    return { category: "Build error", message, frames: framesIn([first], NEXT), build: true };
  },
};

const WEBPACK =
  /^(ERROR|WARNING)(?:\[\w+\])? in (?<file>\S+?)(?:[ :(](?<line>\d+)[:,](?<column>\d+)\S*)?(?: |$)/;

export const webpack: Pattern = {
  id: "webpack",
  opens: WEBPACK,
  continues: (line) => line !== "" && !WEBPACK.test(line),
  read(block): Finding {
    const [first = "", ...rest] = block;
    const message = rest.find((line) => !/^Module (?:build failed|Error|Warning) \(from|^\[tsl\]/.test(line));
    // Its columns count from 0.
    const frames = framesIn([first], WEBPACK)
      .filter(({ file }) => file.includes("/"))
      .map((frame) => ({ ...frame, column: frame.line && (frame.column ?? 0) + 1 }));
    const severity = first.startsWith("ERROR") ? "error" : "warning";
    return {
      category: `Build ${severity}`,
      message: message?.trim() ?? first,
      frames,
      severity,
      build: true,
    };
  },
};

const ESBUILD = /^[✘X] \[ERROR\] (?:(?<code>(?:TS|NG)-?\d+): )?(?<message>.*?)(?: \[plugin [^\]]+\])?$/;
const ESBUILD_PLACE = /^ +(?<file>\S.*?):(?<line>\d+):(?<column>\d+):$/;

/** Also Angular, which builds with it. */
export const esbuild: Pattern = {
  id: "esbuild",
  opens: ESBUILD,
  continues: (line) => line === "" || isIndented(line),
  read(block): Finding {
    const { code = "Build error", message = "" } = ESBUILD.exec(block[0] ?? "")?.groups ?? {};
    // Its columns count from 0.
    const frames = framesIn(block, ESBUILD_PLACE).map((frame) => ({
      ...frame,
      column: (frame.column ?? 0) + 1,
    }));
    return { category: code, message, frames, build: true };
  },
};
