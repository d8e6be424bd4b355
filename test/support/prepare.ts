// Installs what the tests need besides the project's own dependencies.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findChromium } from "./chromium.ts";
import { djangoPython } from "./python.ts";

const FIXTURES = join(import.meta.dir, "../fixtures");
const onPath = (program: string) => () => Bun.which(program) !== null;

/** Debian's name for each program, and how to tell that it is there. */
const PROGRAMS: Record<string, () => boolean> = {
  chromium: () => findChromium() !== undefined,
  "python3-django": () => djangoPython() !== undefined,
  "tesseract-ocr": onPath("tesseract"),
  tmux: onPath("tmux"),
  vim: onPath("vim"),
  less: onPath("less"),
  curl: onPath("curl"),
  git: onPath("git"),
  lsof: onPath("lsof"),
  openssl: onPath("openssl"),
  procps: onPath("ps"),
  shellcheck: onPath("shellcheck"),
  zsh: onPath("zsh"),
};

function run(command: string[], cwd?: string): boolean {
  const env = { ...Bun.env, DEBIAN_FRONTEND: "noninteractive" };
  return Bun.spawnSync(command, { cwd, env, stdio: ["ignore", "inherit", "inherit"] }).success;
}

function installPrograms() {
  const missing = () => Object.keys(PROGRAMS).filter((name) => !PROGRAMS[name]?.());
  if (missing().length === 0) return;
  const sudo = process.getuid?.() === 0 ? [] : ["sudo", "-n"];
  if (Bun.which("apt-get") && Bun.which(sudo[0] ?? "apt-get")) {
    run([...sudo, "apt-get", "update", "-qq"]);
    run([...sudo, "apt-get", "install", "-y", "-qq", ...missing()]);
  }
  if (missing().length === 0) return;
  console.error(`The tests need programs that could not be installed. On Debian:
  sudo apt-get install ${missing().join(" ")}
Elsewhere, install the same with your package manager. AGNT_CHROME can name a Chrome to use.`);
  process.exit(1);
}

function installFixture(folder: string) {
  const lock = join(folder, "package-lock.json");
  if (!existsSync(lock)) return;
  const stamp = join(folder, "node_modules/.installed");
  const wanted = String(Bun.hash(readFileSync(lock)));
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  if (!run(["npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"], folder))
    process.exit(1);
  writeFileSync(stamp, wanted);
}

installPrograms();
for (const name of readdirSync(FIXTURES)) installFixture(join(FIXTURES, name));
