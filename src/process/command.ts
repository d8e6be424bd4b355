import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { loginPath, pathVariable, programCommand, shellCommand, shellQuote } from "../platform/shell.ts";
import { Failure } from "../protocol/failure.ts";

/** A program with its arguments, or a line for the shell, to which the arguments are added as words. */
export interface Command {
  program: string;
  args: string[];
  shell?: boolean;
}

export interface Runnable {
  argv: string[];
  env: Record<string, string>;
}

export class CommandMissing extends Failure {}

export function displayCommand({ program, args, shell }: Command): string {
  return [shell ? program : shellQuote(program), ...args.map(shellQuote)].join(" ");
}

/** Text that is no file's name and has a shell's syntax, like `npm run dev`, is meant as a line. */
export function commandFrom(text: string, args: string[], cwd: string): Command {
  return { program: text, args, shell: /[\s|&;<>$*]/.test(text) && !existsSync(resolve(cwd, text)) };
}

export function checkFolder(path: string): void {
  let isFolder = false;
  try {
    isFolder = statSync(path).isDirectory();
  } catch {
    throw new Failure(`The folder ${path} does not exist. Check the path.`);
  }
  if (!isFolder) throw new Failure(`${path} is a file. Give the path of its folder.`);
}

/** Finds the program. MCP clients filter PATH, so one that is missing there is looked for on the login shell's. */
export async function locate(command: Command, cwd: string, env: Record<string, string>): Promise<Runnable> {
  checkFolder(cwd);
  const { program, args, shell } = command;
  const name = shell ? firstProgram(program) : program;
  const find = (PATH = ""): string | null => (name ? Bun.which(name, { PATH, cwd }) : null);
  let PATH = env[pathVariable(env)];
  if (name && !find(PATH) && !name.includes("/")) {
    const fuller = await loginPath(env);
    if (find(fuller)) PATH = fuller;
  }
  const found = { ...env, ...(PATH && { [pathVariable(env)]: PATH }), PWD: cwd };
  if (shell) return { argv: shellCommand(program, args), env: found };
  const path = find(PATH);
  if (path) return { argv: programCommand(path, args), env: found };
  throw new CommandMissing(whyNot(program, cwd));
}

const SHELL_WORDS = [
  "cd",
  "export",
  "set",
  "exec",
  "exit",
  "trap",
  "if",
  "for",
  "while",
  "until",
  "case",
  ".",
];

/** The first word of a line that names a program, past assignments and the shell's own commands. */
function firstProgram(line: string): string | undefined {
  const words = line
    .split(/&&|[;|\n]/)
    .map((part) => /^\s*(?:\w+=\S*\s+)*([\w./-]+)(?:\s|$)/.exec(part)?.[1]);
  return words.find((word) => word && !SHELL_WORDS.includes(word));
}

function whyNot(program: string, cwd: string): string {
  if (!/[\\/]/.test(program)) {
    return `The command ${JSON.stringify(program)} is not on PATH, nor on your login shell's. Install it, or give its full path.`;
  }
  const path = resolve(cwd, program);
  return existsSync(path)
    ? `${path} is not executable. Run chmod +x on it, or name its interpreter as the command.`
    : `${path} does not exist. Check the command's path.`;
}
