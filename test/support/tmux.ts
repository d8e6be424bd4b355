import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isRunning } from "./processes.ts";
import type { Sandbox } from "./sandbox.ts";
import { until } from "./until.ts";

const CONFIG = `set -g status off
set -g escape-time 0
set -g default-terminal xterm-256color
set -g default-shell /bin/sh
set -g remain-on-exit on
set -g remain-on-exit-format ""
`;

let servers = 0;

/** A real terminal of its own, on a private tmux server, that runs one command in the sandbox. */
export class Tmux {
  readonly #socket: string;

  constructor(
    private readonly sandbox: Sandbox,
    command: string[],
    { cols = 100, rows = 30, env = {} }: { cols?: number; rows?: number; env?: Record<string, string> } = {},
  ) {
    this.#socket = join(sandbox.root, `tmux-${servers++}`);
    const config = join(sandbox.root, "tmux.conf");
    writeFileSync(config, CONFIG);
    const settings = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const size = ["-x", String(cols), "-y", String(rows)];
    this.#run("-f", config, "new-session", "-d", ...size, "env", ...settings, ...command);
  }

  #run(...args: string[]) {
    const { project: cwd, env } = this.sandbox;
    const result = Bun.spawnSync(["tmux", "-u", "-S", this.#socket, ...args], { cwd, env });
    if (!result.success) throw new Error(`tmux ${args.join(" ")}: ${result.stderr}`);
    return result.stdout.toString();
  }

  /** The screen's rows; with `history`, the scrollback before them; with `styles`, their colours too. */
  lines({ styles = false, history = false } = {}) {
    const flags = [...(styles ? ["-e"] : []), ...(history ? ["-S", "-"] : [])];
    return this.#run("capture-pane", "-p", ...flags)
      .split("\n")
      .slice(0, -1);
  }

  text() {
    return this.lines().join("\n");
  }

  /** The last row, where the status bar is. */
  bar() {
    return this.lines().at(-1) ?? "";
  }

  /** Expands a tmux format, such as `#{cursor_x}`. */
  format(format: string) {
    return this.#run("display-message", "-p", format).trim();
  }

  async shows(wanted: string | RegExp, timeoutMs?: number) {
    await until(() => {
      const text = this.text();
      if (typeof wanted === "string" ? text.includes(wanted) : wanted.test(text)) return true;
      throw new Error(`The terminal never showed ${wanted}:\n${text}`);
    }, timeoutMs);
  }

  type(text: string) {
    this.#run("send-keys", "-H", ...[...Buffer.from(text)].map((byte) => byte.toString(16)));
  }

  /** Keys by tmux's names: `Enter`, `C-c`, `Down`. */
  press(...keys: string[]) {
    this.#run("send-keys", ...keys);
  }

  paste(text: string) {
    const file = join(this.sandbox.root, "paste");
    writeFileSync(file, text);
    this.#run("load-buffer", file, ";", "paste-buffer", "-p", "-r");
  }

  resize(cols: number, rows: number) {
    this.#run("resize-window", "-x", String(cols), "-y", String(rows));
  }

  /** Stops the terminal as soon as `moment` is true, until the result is disposed of. */
  async freeze(moment: () => boolean) {
    const server = Number(this.format("#{pid}"));
    await until(moment);
    process.kill(server, "SIGSTOP");
    return { [Symbol.dispose]: () => void process.kill(server, "SIGCONT") };
  }

  async exitCode() {
    const status = await until(() => {
      // tmux misses the signal of a child that exits just as it closes the pane.
      process.kill(Number(this.format("#{pid}")), "SIGCHLD");
      return this.format("#{pane_dead_status}");
    });
    return Number(status);
  }

  async [Symbol.asyncDispose]() {
    const pid = Number(this.format("#{pane_pid}"));
    this.#run("kill-server");
    await until(() => !isRunning(pid));
  }
}
