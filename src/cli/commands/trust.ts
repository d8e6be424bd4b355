import { Command } from "commander";
import { describeCaller } from "../../client/caller.ts";
import { statePaths } from "../../platform/paths.ts";
import { findConfigFile, readConfig } from "../../project/config.ts";
import { CONFIG_FILE, type Config } from "../../project/config-format.ts";
import { grantTrust, revokeTrust } from "../../project/trust.ts";
import { Failure } from "../../protocol/failure.ts";
import { withExample } from "../example.ts";
import { print, tell } from "../output.ts";

export function command(): Command {
  return withExample(new Command("trust"), "agnt trust")
    .description(`Show what the project's ${CONFIG_FILE} does, and allow it until it changes`)
    .option("-y, --yes", "Do not ask")
    .option("--revoke", "Ignore the file again")
    .action(async ({ yes, revoke }: { yes?: boolean; revoke?: boolean }) => {
      const { project } = describeCaller("cli");
      const file = findConfigFile(project);
      if (!file)
        throw new Failure(`There is no ${CONFIG_FILE} in ${project} or above it. Write one with agnt init.`);
      if (revoke) {
        revokeTrust(file, statePaths());
        return tell(`${file.path} is no longer trusted.`);
      }
      const config = await readConfig(file);
      await print(powersOf(config).join("\n") || "It starts nothing, and tells the agent nothing.");
      for (const warning of config.warnings) tell(warning, "yellow");
      if (!yes && process.stdin.isTTY && !confirm("Trust it?"))
        throw new Failure(`${file.path} was not trusted.`);
      grantTrust(file, statePaths());
      tell(`Trusted ${file.path}, until it changes.`);
    });
}

/** All that the file can run, open or say. Nothing is cut, and no character in it can hide another. */
function powersOf({ scripts, proxies, ai }: Config): string[] {
  const auto = (autostart: boolean): string => (autostart ? " (autostart)" : "");
  const settings = (env: Record<string, string>): string[] =>
    Object.entries(env).map(([name, value]) => `  with ${name}=${value}`);
  const lines = [
    ...scripts.flatMap(({ name, run, command, args, cwd, env, autostart }) => [
      `script ${name}${auto(autostart)}: ${[run ?? command ?? "the project's own script", ...args].join(" ")}`,
      `  in ${cwd}`,
      ...settings(env),
    ]),
    ...proxies.map(
      ({ name, script, url, bind, autostart }) =>
        `proxy ${name}${auto(autostart)}: in front of ${url ?? `the script ${script}`}${bind ? `, listening on ${bind}` : ""}`,
    ),
    ...[ai.systemPrompt, ai.appendSystemPrompt].flatMap((prompt) =>
      prompt ? `tells the agent: ${prompt}` : [],
    ),
    ...(Object.keys(ai.env).length > 0 ? ["starts the agent", ...settings(ai.env)] : []),
  ];
  const visible = (character: string): string =>
    character === "\n" ? "\\n" : `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return lines.map((line) => line.replace(/[\p{Cc}\p{Cf}]/gu, visible));
}
