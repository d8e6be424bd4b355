import { userInfo } from "node:os";

const LOGIN_SHELL_DEADLINE_MS = 5000;
const PATH_MARK = "agnt-path";
const WINDOWS = process.platform === "win32";

/** A word as it would be typed into a shell. */
export function shellQuote(word: string): string {
  if (WINDOWS) return /^[\w@+:./\\-]+$/.test(word) ? word : `"${word.replace(/(\\*)("|$)/g, "$1$1$2$2")}"`;
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The command that runs a shell line, with `args` as further words of it. */
export function shellCommand(line: string, args: readonly string[] = []): string[] {
  const whole = [line, ...args.map(shellQuote)].join(" ");
  return WINDOWS ? [Bun.env.ComSpec ?? "cmd.exe", "/d", "/s", "/c", `"${whole}"`] : ["/bin/sh", "-c", whole];
}

/** The command that runs a program's file. On Windows npm and its like are batch files, which need the shell. */
export function programCommand(path: string, args: readonly string[]): string[] {
  return WINDOWS && /\.(?:cmd|bat)$/i.test(path) ? shellCommand(shellQuote(path), args) : [path, ...args];
}

/** The name under which this environment has its PATH: Windows spells it in any case. */
export function pathVariable(env: Record<string, string>): string {
  return (WINDOWS && Object.keys(env).findLast((name) => name.toUpperCase() === "PATH")) || "PATH";
}

/** The PATH that the user has in a terminal, where version managers like nvm add to it. */
export async function loginPath(env: Record<string, string>): Promise<string | undefined> {
  if (WINDOWS) return undefined;
  try {
    const shell = env.SHELL || userInfo().shell || "/bin/sh";
    // Start-up files may print anything, so the answer is marked.
    const child = Bun.spawn([shell, "-i", "-l", "-c", `echo; echo ${PATH_MARK}; /usr/bin/env`], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
      timeout: LOGIN_SHELL_DEADLINE_MS,
      killSignal: "SIGKILL",
      maxBuffer: 1024 * 1024,
    });
    let printed = "";
    // An agent that the shell starts may hold the pipe open for ever.
    const reading = async (): Promise<void> => {
      for await (const chunk of child.stdout) printed += Buffer.from(chunk).toString();
    };
    await Promise.race([reading(), child.exited.then(() => Bun.sleep(100))]);
    return /^PATH=(.*)$/m.exec(printed.split(PATH_MARK)[1] ?? "")?.[1];
  } catch {
    return undefined;
  }
}
