import { existsSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import type { Frame } from "./pattern.ts";

const LIBRARY = new RegExp(
  [
    String.raw`^(?:node:|bun:|internal/|native\b|<)`,
    String.raw`(?:^|[\\/])(?:node_modules|site-packages|dist-packages|\.next|\.cargo|rustc)[\\/]`,
    String.raw`/lib/python\d|/go(?:-[\d.]+)?/(?:src|pkg/mod)/|/libexec/src/`,
    "^(?:java|javax|jakarta|jdk|sun|kotlin|org/(?:springframework|apache|hibernate|junit))/",
  ].join("|"),
);
/** Java's frames name a package, not a path. */
const SOURCE_ROOTS = ["src/main/java", "src/test/java", "src/main/kotlin", "src"];

/** The first frame that is the application's: one in its folder, else one that is no library's. Its path is absolute. */
export function applicationFrame(frames: readonly Frame[], cwd: string): Frame | undefined {
  const placed = frames.map((frame) => {
    const file = pathOf(frame.file);
    const inside = isAbsolute(file) ? relative(cwd, file) : file;
    return { frame: { ...frame, file }, inside: inside.startsWith("..") ? undefined : inside };
  });
  const { frame } =
    placed.find(({ inside }) => inside && !LIBRARY.test(inside)) ??
    placed.find(({ frame }) => !LIBRARY.test(frame.file)) ??
    {};
  if (!frame) return undefined;
  const roots = /\.(?:java|kt)$/.test(frame.file) ? SOURCE_ROOTS : [];
  const source = roots.map((root) => resolve(cwd, root, frame.file)).find((path) => existsSync(path));
  return { ...frame, file: source ?? resolve(cwd, frame.file) };
}

function pathOf(file: string): string {
  const path = file.replace(/^webpack(?:-internal)?:\/\/\/?(?:\([\w-]+\)\/)?/, "").replace(/^\.\//, "");
  return path.startsWith("file://") && URL.canParse(path) ? Bun.fileURLToPath(path) : path;
}
