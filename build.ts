import { constants, copyFileSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";

export const DIST = join(import.meta.dir, "dist");
export const EXE = process.platform === "win32" ? ".exe" : "";
const COPIES = ["agnt-daemon", "devtool-mcp"];

export async function compile(outfile: string, target?: Bun.Build.CompileTarget): Promise<void> {
  await Bun.build({
    entrypoints: [join(import.meta.dir, "src/main.ts")],
    // Together these keep start-up lazy: a role loads only its own chunks, already parsed.
    format: "esm",
    bytecode: true,
    splitting: true,
    minify: true,
    compile: {
      outfile,
      ...(target && { target }),
      // Leaves out Bun's own command-line tools, two fifths of the file, and no API. bun-types lacks it.
      ...{ trim: true },
      // agnt runs inside other people's projects, whose settings are not meant for it.
      autoloadDotenv: false,
      autoloadBunfig: false,
      // Cookies of every app on localhost travel together and outgrow the default 16 KB.
      execArgv: ["--max-http-header-size=262144"],
    },
  });
}

/** Puts `binary` into a folder under each of its names. */
export function install(binary: string, folder: string): void {
  mkdirSync(folder, { recursive: true });
  for (const name of [...COPIES, "agnt"]) {
    // Renaming over a binary is safe while it runs; writing into it is not.
    const fresh = join(folder, `.${name}.new`);
    copyFileSync(binary, fresh, constants.COPYFILE_FICLONE);
    renameSync(fresh, join(folder, name + EXE));
  }
}

if (import.meta.main) {
  const built = join(DIST, `built${EXE}`);
  await compile(built);
  install(built, DIST);
  rmSync(built);
  console.error(`Built dist/agnt, with its copies ${COPIES.join(" and ")}.`);
}
