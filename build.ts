import { constants, copyFileSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";

const DIST = join(import.meta.dir, "dist");
const COPIES = ["agnt-daemon", "devtool-mcp"];
const EXE = process.platform === "win32" ? ".exe" : "";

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
      // agnt runs inside other people's projects, whose settings are not meant for it.
      autoloadDotenv: false,
      autoloadBunfig: false,
      // Cookies of every app on localhost travel together and outgrow the default 16 KB.
      execArgv: ["--max-http-header-size=262144"],
    },
  });
}

if (import.meta.main) {
  mkdirSync(DIST, { recursive: true });
  // Renaming over a binary is safe while it runs; writing into it is not.
  const fresh = join(DIST, `agnt.new${EXE}`);
  await compile(fresh);
  for (const name of COPIES) {
    const copy = join(DIST, `${name}.new`);
    copyFileSync(fresh, copy, constants.COPYFILE_FICLONE);
    renameSync(copy, join(DIST, name + EXE));
  }
  renameSync(fresh, join(DIST, `agnt${EXE}`));
  console.error(`Built dist/agnt, with its copies ${COPIES.join(" and ")}.`);
}
