import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { readTextFile } from "../../platform/text-file.ts";
import { type Project, plainScripts } from "./project.ts";

const MARKERS = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"];
const WINDOWS = process.platform === "win32";

export function detectPython(folder: string): Project | undefined {
  const has = (file: string): boolean => existsSync(join(folder, file));
  if (!MARKERS.some(has)) return undefined;
  const read = (file: string): string => readTextFile(join(folder, file)) ?? "";
  const pyproject = read("pyproject.toml");
  const uses = (tool: string): boolean => has(`${tool}.lock`) || pyproject.includes(`[tool.${tool}`);
  const manager = ["uv", "poetry"].find(uses);

  const virtual = [".venv", "venv"]
    .map((name) => join(name, WINDOWS ? "Scripts/python.exe" : "bin/python"))
    .find(has);
  const python = manager ? [manager, "run", "python"] : [virtual ?? (WINDOWS ? "python" : "python3")];
  const tool = (...words: string[]): string[] => [...python, "-m", ...words];
  const [install, installDev] = installCommands(manager, tool("pip", "install"), has);
  const django = has("manage.py");
  return {
    type: "python",
    name: declaredName(pyproject, read("setup.cfg"), read("setup.py")) ?? basename(folder),
    packageManager: manager ?? "pip",
    metadata: { ...(django && { framework: "django" }), ...(virtual && { python: virtual }) },
    scripts: plainScripts({
      ...(django && { dev: [...python, "manage.py", "runserver"] }),
      test: tool("pytest"),
      "test-cov": tool("pytest", "--cov"),
      lint: tool("ruff", "check"),
      "lint-fix": tool("ruff", "check", "--fix"),
      format: tool("ruff", "format"),
      "format-check": tool("ruff", "format", "--check"),
      typecheck: tool("mypy", "."),
      install,
      "install-dev": installDev,
    }),
  };
}

/** Without and with what only developers need. */
function installCommands(
  manager: string | undefined,
  pip: string[],
  has: (file: string) => boolean,
): [string[], string[]] {
  if (manager === "uv")
    return [
      ["uv", "sync"],
      ["uv", "sync", "--all-extras"],
    ];
  if (manager === "poetry")
    return [
      ["poetry", "install"],
      ["poetry", "install", "--all-extras"],
    ];
  if (!has("requirements.txt"))
    return [
      [...pip, "-e", "."],
      [...pip, "-e", ".[dev]"],
    ];
  const install = [...pip, "-r", "requirements.txt"];
  return [install, has("requirements-dev.txt") ? [...install, "-r", "requirements-dev.txt"] : install];
}

function declaredName(pyproject: string, setupCfg: string, setupPy: string): string | undefined {
  const section = `${pyproject}\n${setupCfg}`
    .split(/^[ \t]*\[/m)
    .filter((text) => /^(?:project|tool\.poetry|metadata)\]/.test(text));
  const name = /^[ \t]*name[ \t]*=[ \t]*["']?([\w.-]+)/m.exec(section.join("\n"));
  return (name ?? /\bname\s*=\s*["']([\w.-]+)["']/.exec(setupPy))?.[1];
}
