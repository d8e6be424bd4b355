import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { DIST, EXE, install } from "../build.ts";

const folder = resolve(Bun.env.AGNT_INSTALL_DIR || join(homedir(), ".local/bin"));
install(join(DIST, `agnt${EXE}`), folder);
console.error(`Installed agnt in ${folder}.`);
if (!Bun.env.PATH?.split(delimiter).includes(folder))
  console.error("That folder is not on your PATH. Add it.");
