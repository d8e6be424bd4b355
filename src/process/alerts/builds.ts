import { statSync } from "node:fs";

/** How each watcher ends a build. After a failed one, its next errors replace those before. */
const BUILD_ENDS: Record<string, { succeeded: RegExp; failed?: RegExp }> = {
  tsc: { succeeded: /Found 0 errors\. Watching/, failed: /Found \d+ errors?\. Watching/ },
  webpack: { succeeded: /\bcompiled successfully/i, failed: /\bcompiled with \d+ (?:error|warning)/ },
  next: { succeeded: /✓ Compiled\b/ },
  // esbuild's own watcher ends a failed build with the same words as a good one.
  esbuild: {
    succeeded: /bundle generation complete|^\[watch\] build started/,
    failed: /bundle generation failed/,
  },
  nitro: { succeeded: /Nitro server built/ },
  rust: { succeeded: /^\[Running[: ]/ },
  go: { succeeded: /\bbuilding\.\.\.$/ },
};
/** These watch by themselves even before they have said so. */
const DEV_SERVERS = ["vite", "next", "webpack", "nitro"];
const VITE_UPDATE = /(?:\[vite\]|^ℹ) (?:\(\w+\) )?(?:hmr update|page reload) (.*)/;
const EDIT_POLL_MS = 100;
const MAX_FILES = 1000;
/** Stands for the errors that name no file. */
const NO_FILE = "";

/**
 * Knows which compile errors still hold. Each compiler clears only the files of its own errors, since one
 * process often runs two, like `tsc --watch` beside Vite.
 */
export class Builds {
  /** For each compiler, its broken files with the time of their last edit. */
  readonly #broken = new Map<string, Map<string, number | undefined>>();
  readonly #ended = new Set<string>();
  readonly #watching = new Set(DEV_SERVERS);
  #poll?: Timer;

  /** `over` is given the files whose errors no longer hold, or none when that is all of the compiler's. */
  constructor(private readonly over: (compiler: string, files?: string[]) => void) {}

  /** To be called before the error is recorded. */
  failed(compiler: string, file: string = NO_FILE): void {
    if (this.#ended.delete(compiler)) this.#clear(compiler, () => true);
    if (compiler === "vite") {
      // Vite says nothing when a file that never loaded is fixed, and says it again if the file is still broken.
      this.#clearEdited();
      this.#poll ??= setInterval(() => this.#clearEdited(), EDIT_POLL_MS).unref();
    }
    const files = this.#broken.get(compiler) ?? new Map();
    if (files.size < MAX_FILES) files.set(file, compiler === "vite" ? this.#editedAt(file) : undefined);
    this.#broken.set(compiler, files);
  }

  /** What the line changes, if it ends a build. It is a function so that errors still being read can come first. */
  turnAt(line: string): (() => void) | undefined {
    const updated = VITE_UPDATE.exec(line)?.[1]?.split(", ");
    const names = (file: string): boolean =>
      file === NO_FILE ||
      !!updated?.some((path) => file.replaceAll("\\", "/").endsWith(path.replace(/\?.*| \(x\d+\)$/, "")));
    if (updated) return () => this.#clear("vite", names);
    for (const [compiler, { succeeded, failed }] of Object.entries(BUILD_ENDS)) {
      const cleared = succeeded.test(line);
      if (!cleared && !failed?.test(line)) continue;
      this.#watching.add(compiler);
      return cleared ? () => this.#clear(compiler, () => true) : () => this.#ended.add(compiler);
    }
    return undefined;
  }

  /** A reloader runs its command again, like `go run`, and with it each compiler that does not watch by itself. */
  reloaded(): void {
    for (const compiler of this.#broken.keys()) {
      if (!this.#watching.has(compiler)) this.#clear(compiler, () => true);
    }
  }

  stop(): void {
    clearInterval(this.#poll);
    this.#poll = undefined;
  }

  #clearEdited(): void {
    const files = this.#broken.get("vite");
    this.#clear("vite", (file) => files?.get(file) !== this.#editedAt(file));
    if (!files?.size) this.stop();
  }

  #clear(compiler: string, isOver: (file: string) => boolean): void {
    const files = this.#broken.get(compiler);
    const cleared = [...(files?.keys() ?? [])].filter(isOver);
    for (const file of cleared) files?.delete(file);
    if (cleared.length > 0) this.over(compiler, cleared.includes(NO_FILE) ? undefined : cleared);
  }

  #editedAt(file: string): number | undefined {
    try {
      return file === NO_FILE ? undefined : statSync(file).mtimeMs;
    } catch {
      return undefined;
    }
  }
}
