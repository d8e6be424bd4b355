import { basename } from "node:path";
import { VERSION } from "./protocol/version.ts";

/** What each other name of the binary stands for. */
const INVOKED_AS: Record<string, string[]> = {
  agbrowse: ["browser"],
  "agbrowse-vision-click": ["browser", "vision-click"],
};

const given = process.argv.slice(2);
const name = basename(process.argv0).replace(/\.exe$/i, "");
const args = [...(INVOKED_AS[name] ?? []), ...given];

if (given.length === 1 && (given[0] === "--version" || given[0] === "-V")) {
  console.log(`agnt ${VERSION}`);
} else {
  if (args.length === 0 && !process.stdin.isTTY) args.push("mcp");
  const { runCli } = await import("./cli/program.ts");
  await runCli(args);
}
