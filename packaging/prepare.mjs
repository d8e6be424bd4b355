// npm runs this before it packs the checkout, or the clone of a git URL. The package is the built binary.
import { execSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";

const { npm_package_resolved, npm_config_global_prefix = "", _PACOTE_NO_PREPARE_ } = process.env;

// It also runs for a plain `npm install`, and for npm's own install in a clone. Neither packs anything.
if (npm_package_resolved && !_PACOTE_NO_PREPARE_) {
  // Under `npm install -g` these would send the build's own install to the global folder.
  const inherited = /^npm_(?:package_resolved|config_(?:global|location|prefix|dry_run|json))$/i;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !inherited.test(name)));
  execSync("npm run build", { env, stdio: ["ignore", 2, 2] });

  // npm's own install in a clone does inherit them, and links the global package to the clone that it then deletes.
  const global = join(npm_config_global_prefix, "lib/node_modules/agnt");
  const isClone = /git-clone\w+$/.test(process.cwd());
  if (
    isClone &&
    existsSync(global) &&
    lstatSync(global).isSymbolicLink() &&
    realpathSync(global) === process.cwd()
  ) {
    rmSync(global);
    mkdirSync(global);
  }
}
