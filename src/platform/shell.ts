import { userInfo } from "node:os";

const LOGIN_SHELL_DEADLINE_MS = 5000;
const PATH_MARK = "agnt-path";

/** A word as it would be typed into a shell. */
export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The command that runs a shell line, with `args` as further words of it. */
export function shellCommand(line: string, args: readonly string[] = []): string[] {
  return ["/bin/sh", "-c", [line, ...args.map(shellQuote)].join(" ")];
}

/** The PATH that the user has in a terminal, where version managers like nvm add to it. */
export async function loginPath(env: Record<string, string>): Promise<string | undefined> {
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
