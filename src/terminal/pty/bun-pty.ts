import { holdOutput } from "../../platform/tty-flow.ts";
import type { Pty, PtyOptions } from "./backend.ts";

/** How long output may keep the event loop from reading the keyboard. */
const MAX_BURST_MS = 10;

/** The pinned version's private read loop, which never yields while there is output. */
interface ReadLoop {
  _readLoop: boolean;
  _startReadLoop(): void;
}

/** Throws where the native library cannot be loaded, as from a temp folder mounted `noexec`. */
export async function spawnOnBunPty(
  [file = "", ...args]: string[],
  { cols, rows, env, onOutput }: PtyOptions,
): Promise<Pty> {
  const { spawn } = await withoutConsoleErrors(() => import("bun-pty"));
  const pty = spawn(file, args, { name: env.TERM ?? "xterm-256color", cols, rows, env });
  const loop = pty as unknown as ReadLoop;
  let burstStart: number | undefined;
  let held = false;
  const afterBurst = (): void => {
    burstStart = undefined;
    loop._startReadLoop();
    // The library reads without limit, so a child that prints faster than the terminal draws is made to wait.
    const behind = burstStart !== undefined;
    if (behind !== held) holdOutput(pty.pid, behind);
    held = behind;
  };
  pty.onData((text) => {
    if (burstStart === undefined) {
      burstStart = performance.now();
      setImmediate(afterBurst);
    }
    onOutput(text);
    if (performance.now() - burstStart > MAX_BURST_MS) loop._readLoop = false;
  });
  return {
    pid: pty.pid,
    // It hands its argument to Buffer.from, so bytes that are not UTF-8 pass unchanged.
    write: (bytes) => pty.write(bytes as unknown as string),
    resize: (size) => pty.resize(size.cols, size.rows),
    exited: new Promise((resolve) => pty.onExit(({ exitCode }) => resolve(exitCode))),
  };
}

/** bun-pty prints a stack trace when its library does not load, though the fallback makes that harmless. */
async function withoutConsoleErrors<Result>(work: () => Promise<Result>): Promise<Result> {
  const { error } = console;
  console.error = () => {};
  try {
    return await work();
  } finally {
    console.error = error;
  }
}
