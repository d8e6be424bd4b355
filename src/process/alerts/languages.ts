import { type Finding, framesIn, isCodeFrame, isIndented, type Pattern } from "./pattern.ts";

const PYTHON_FRAME = /^ {2}File "(?<file>.+)", line (?<line>\d+)/;
const PYTHON_CHAIN = /^(?:The above exception was the direct cause|During handling of the above exception)/;
const PYTHON_EXCEPTION = /^(?:\w+\.)*([A-Z_]\w*)(?:: (.*))?$/;

export const python: Pattern = {
  id: "python",
  // A syntax error in the main script has no "Traceback" line.
  opens: /^Traceback \(most recent call last\):$|^ {2}File ".+", line \d+$/,
  continues(line, block): boolean {
    const last = block.findLast(Boolean) ?? "";
    if (isIndented(last) || last.startsWith("Traceback") || PYTHON_CHAIN.test(last)) return true;
    return line === "" || PYTHON_CHAIN.test(line);
  },
  awaitsMore: (block) => !PYTHON_EXCEPTION.test(block.findLast(Boolean) ?? ""),
  read(block): Finding | undefined {
    const [, category, message] = PYTHON_EXCEPTION.exec(block.findLast(Boolean) ?? "") ?? [];
    if (!category || category === "KeyboardInterrupt") return undefined;
    return { category, message: message ?? category, frames: framesIn(block, PYTHON_FRAME).reverse() };
  },
};

/** What Django reports without a traceback. */
export const django: Pattern = {
  id: "django",
  opens: /^CommandError: |^SystemCheckError: |^You have \d+ unapplied migration/,
  read([line = ""]): Finding {
    const [, category, message] = /^(\w+Error): (.*)/.exec(line) ?? [];
    if (category && message) return { category, message };
    return {
      category: "Migrations",
      message: `${line.split(". ")[0]}. Run manage.py migrate.`,
      severity: "warning",
    };
  },
};

const GO_PANIC = /^(?:panic|fatal error): (.*)|http: panic serving \S+ (.*)/;
const GO_ERROR = /^(?:vet: )?(?<file>\S+\.go):(?<line>\d+):(?<column>\d+): (?<message>.*)/;
const GO_FRAME = /^\t(?<file>.+\.go):(?<line>\d+)/;
const GO_TEST_LINE = /^\s+(?<file>\S+_test\.go):(?<line>\d+): ?(?<message>.*)/;

const goPanic: Pattern = {
  id: "go",
  opens: GO_PANIC,
  continues: (line) => /^(?:$|\t|\[signal |goroutine \d|created by |[\w./*()[\]-]+\(.*\)$)/.test(line),
  awaitsMore: (block) => !block.at(-1)?.startsWith("\t"),
  read(block): Finding {
    const [, own, served] = GO_PANIC.exec(block[0] ?? "") ?? [];
    return { category: "Panic", message: own ?? served ?? "", frames: framesIn(block, GO_FRAME) };
  },
};

const goTest: Pattern = {
  id: "go",
  opens: /^--- FAIL: /,
  continues: isIndented,
  read(block): Finding {
    const said = block.map((line) => GO_TEST_LINE.exec(line)?.groups?.message).find(Boolean);
    const message = [block[0]?.split(" ")[2], said].filter(Boolean).join(": ");
    return { category: "Test failure", message, frames: framesIn(block, GO_TEST_LINE) };
  },
};

/** A compiler that prints `file:line: message`, with more of it indented below. */
function compiler(id: string, opens: RegExp): Pattern {
  return {
    id,
    opens,
    continues: isIndented,
    read: ([line = ""]) => ({
      category: "Compile error",
      message: opens.exec(line)?.groups?.message ?? line,
      frames: framesIn([line], opens),
      build: true,
    }),
  };
}

export const go: Pattern[] = [goPanic, goTest, compiler("go", GO_ERROR)];

const RUSTC = /^(error|warning)(?:\[(\w+)\])?: (.*)/;
const RUST_PANIC = /^thread '.*' (?:\(\d+\) )?panicked at (?<file>.+):(?<line>\d+):(?<column>\d+):$/;

export const rust: Pattern[] = [
  {
    id: "rust",
    opens: RUSTC,
    continues: (line) => isIndented(line) || isCodeFrame(line) || /^(?:help|note): |^\.\.\./.test(line),
    read(block): Finding | undefined {
      const [, level, code, message = ""] = RUSTC.exec(block[0] ?? "") ?? [];
      const frames = framesIn(block, /^\s*--> (?<file>.+):(?<line>\d+):(?<column>\d+)$/);
      const severity = level === "error" ? "error" : "warning";
      if (frames.length === 0) return undefined;
      return { category: code ?? `Compile ${severity}`, message, frames, severity, build: true };
    },
  },
  {
    id: "rust",
    opens: RUST_PANIC,
    continues: (line, block) => block.length === 1 || isIndented(line) || line === "stack backtrace:",
    awaitsMore: (block) => block.length === 1,
    read: (block) => ({
      category: "Panic",
      message: block[1] ?? "panicked",
      frames: framesIn(block, RUST_PANIC),
    }),
  },
];

const JAVA_EXCEPTION =
  /^(?:Exception in thread ".*" |Caused by: )?(?:[a-z]\w*\.)+(\w*(?:Exception|Error))(?:: (.*))?$/;
const JAVA_FRAME = /^\s+at (?:\S+\/)?((?:\w+\.)*)[\w$]+\.[\w$<>]+\((\w+\.\w+):(\d+)\)/;

export const java: Pattern[] = [
  {
    id: "java",
    opens: JAVA_EXCEPTION,
    continues: (line) => isIndented(line) || line.startsWith("Caused by: "),
    awaitsMore: (block) => block.length === 1,
    read(block): Finding | undefined {
      const [, category = "", message = category] = JAVA_EXCEPTION.exec(block[0] ?? "") ?? [];
      const cause = block.findLast((line, at) => at > 0 && line.startsWith("Caused by: "))?.slice(11);
      const frames = block.flatMap((text) => {
        const [, inPackage = "", file, line] = JAVA_FRAME.exec(text) ?? [];
        return file ? { file: inPackage.replaceAll(".", "/") + file, line: Number(line) } : [];
      });
      // Python's qualified names look the same, and have no frames after them.
      if (frames.length === 0) return undefined;
      return { category, message: cause ? `${message} (cause: ${cause})` : message, frames };
    },
  },
  compiler("java", /^(?<file>\S+\.java):(?<line>\d+): error: (?<message>.*)/),
  compiler("java", /^\[ERROR\] (?<file>\S+\.java):\[(?<line>\d+),(?<column>\d+)\] (?<message>.*)/),
];
