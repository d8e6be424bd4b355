// Installs what the tests need besides the project's own dependencies.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findChromium } from "./chromium.ts";
import { findFirefox } from "./firefox.ts";
import { installPrograms, onPath, type Programs, run } from "./programs.ts";
import { djangoPython } from "./python.ts";

const FIXTURES = join(import.meta.dir, "../fixtures");

const PROGRAMS: Programs = {
  chromium: () => findChromium() !== undefined,
  "python3-django": () => djangoPython() !== undefined,
  "firefox-esr": () => findFirefox() !== undefined,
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

installPrograms(PROGRAMS);
for (const name of readdirSync(FIXTURES)) installFixture(join(FIXTURES, name));
