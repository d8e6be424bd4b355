import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const ROOT = join(import.meta.dir, "..");
const NOTICE_FILE = /^(?:licen[cs]e|notice|copying)/i;

interface Locked {
  version: string;
  license?: string;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
}

/** The lockfile's paths of the packages that `src/` imports, and of all that those depend on. */
function embedded(packages: Record<string, Locked>): string[] {
  const files = [...new Bun.Glob("src/**/*.{ts,tsx}").scanSync({ cwd: ROOT, absolute: true })];
  const source = files.map((file) => readFileSync(file, "utf8")).join("\n");
  const imported = Object.keys(packages[""]?.devDependencies ?? {}).filter(
    (name) => name !== "bun" && new RegExp(`(?:from |import[ (])"${name}["/]`).test(source),
  );
  const paths = new Set(imported.map((name) => `node_modules/${name}`));
  for (const path of paths) {
    for (const name of Object.keys(packages[path]?.dependencies ?? {})) {
      const nested = `${path}/node_modules/${name}`;
      paths.add(nested in packages ? nested : `node_modules/${name}`);
    }
  }
  return [...paths].sort();
}

/** The licence of the runtime, and of each package that the bundler may have taken code from. */
export function thirdPartyLicenses(): string {
  const { packages } = JSON.parse(readFileSync(join(ROOT, "package-lock.json"), "utf8"));
  const notices = embedded(packages).map((path) => noticeOf(path, packages[path]));
  const runtime = readFileSync(join(import.meta.dir, "bun-notice.txt"), "utf8").replaceAll(
    "{version}",
    Bun.version,
  );
  return [runtime, ...notices].join(`\n${"=".repeat(80)}\n\n`);
}

function noticeOf(path: string, { version, license = "see below" }: Locked): string {
  const name = path.split("node_modules/").at(-1);
  const files = readdirSync(join(ROOT, path), { withFileTypes: true }).filter(
    (file) => file.isFile() && NOTICE_FILE.test(file.name),
  );
  const texts = files.map((file) => readFileSync(join(ROOT, path, file.name), "utf8").trim());
  const standard = `The package has no licence file. The text is at https://spdx.org/licenses/${license}.html`;
  return `${name} ${version} (${license})\n\n${texts.join("\n\n") || standard}\n`;
}
