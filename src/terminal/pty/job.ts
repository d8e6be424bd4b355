import { logDebug } from "../../platform/log.ts";
import { foregroundGroup } from "../../platform/tty.ts";
import { messageOf, UsageFailure } from "../../protocol/failure.ts";
import type { Pty, PtyOptions } from "./backend.ts";
import { spawnOnBuiltin } from "./builtin.ts";
import { spawnOnBunPty } from "./bun-pty.ts";

/**
 * The command runs as the job of a small shell, as it would at a prompt. Alone in its session it could not
 * be suspended (the kernel ignores Ctrl+Z there), and bun-pty reports every death by a signal as code 1.
 * When the job stops, the shell tells us with SIGUSR2 and waits for a line before it continues the job.
 */
const SUPERVISOR = `
stty "$1" 2>/dev/null; shift
set -m; trap : INT; exec 3>&2 2>/dev/null
(exec "$@" 2>&3 3>&-); code=$?
while [ $code -gt 128 ] && kill -0 %1; do kill -USR2 $PPID; read -r _; fg >/dev/null; code=$?; done
exit $code`;

export interface JobOptions extends PtyOptions {
  /** The user's terminal settings, as `stty -g` prints them. */
  settings: string;
  /** The job was suspended. It continues when `resume` is called, and must get no input before. */
  onStop(resume: () => void): void;
}

export interface Job extends Pty {
  signal(name: NodeJS.Signals): void;
}

export function chosenBackend(): "bun-pty" | "builtin" {
  const name = Bun.env.AGNT_PTY || "bun-pty";
  if (name === "bun-pty" || name === "builtin") return name;
  throw new UsageFailure(`AGNT_PTY is ${JSON.stringify(name)}. Set it to bun-pty or builtin, or unset it.`);
}

export async function startJob(command: string[], options: JobOptions): Promise<Job> {
  const supervised = ["/bin/sh", "-c", SUPERVISOR, "agnt", options.settings, ...command];
  process.on("SIGUSR2", () => options.onStop(() => pty.write(Buffer.from("\n"))));
  const pty = await spawn(process.platform === "win32" ? command : supervised, options);
  return {
    ...pty,
    signal(name): void {
      try {
        const group = foregroundGroup(pty.pid);
        process.kill(group ? -group : pty.pid, name);
      } catch {
        // It has just ended.
      }
    },
  };
}

async function spawn(command: string[], options: PtyOptions): Promise<Pty> {
  if (chosenBackend() === "builtin") return spawnOnBuiltin(command, options);
  return spawnOnBunPty(command, options).catch((error) => {
    logDebug(`bun-pty is unavailable (${messageOf(error)}), so the built-in terminal takes over`);
    return spawnOnBuiltin(command, options);
  });
}
