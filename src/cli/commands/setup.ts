import { existsSync } from "node:fs";
import { join } from "node:path";
import { Argument, Command, Option } from "commander";
import { describeCaller } from "../../client/caller.ts";
import { UsageFailure } from "../../protocol/failure.ts";
import { CLIENT_NAMES, CLIENTS, type ClientName } from "../../setup/clients.ts";
import type { Scope } from "../../setup/server.ts";
import { withExample } from "../example.ts";
import { print, tell } from "../output.ts";

interface Options {
  scope: Scope;
  print?: boolean;
  remove?: boolean;
}

export function command(): Command {
  return withExample(new Command("setup"), "agnt setup gemini")
    .description("Register agnt's MCP server with an AI client, keeping the rest of its config")
    .addArgument(new Argument("<client>", "The client").choices(CLIENT_NAMES))
    .addOption(
      new Option("-s, --scope <scope>", "For you, or for all who work on this project")
        .choices(["user", "project"])
        .default("user"),
    )
    .addOption(new Option("--print", "Print the entry, and change nothing").conflicts("remove"))
    .option("--remove", "Take the entry out again")
    .action(setUp);
}

async function setUp(name: ClientName, { scope, remove, ...options }: Options): Promise<void> {
  const [{ editConfig, snippet }, { serverFor }] = await Promise.all([
    import("../../setup/edit-config.ts"),
    import("../../setup/server.ts"),
  ]);
  const client = CLIENTS[name];
  const { title, nextStep } = client;
  const files =
    scope === "user"
      ? client.userFiles(Bun.env)
      : client.projectFiles.map((file) => join(describeCaller("cli").project, file));
  const path = files.find((file) => existsSync(file)) ?? files[0];
  if (!path) throw new UsageFailure(`${title} has no settings for a project. Leave --scope out.`);

  if (options.print) {
    tell(`For ${path}:`, "dim");
    await print(snippet(path, client, serverFor(scope)));
  } else if (remove) {
    const changed = files.filter((file) => editConfig(file, client, undefined));
    tell(changed.length > 0 ? `Removed agnt from ${changed.join(" and ")}.` : `${path} has no agnt server.`);
  } else {
    const changed = editConfig(path, client, serverFor(scope));
    tell(
      `${changed ? "Registered agnt" : "agnt is already registered"} with ${title} in ${path}.\n${nextStep}`,
    );
    if (scope === "project" && !Bun.which("agnt"))
      tell("That entry needs agnt on PATH, and it is not on yours.", "yellow");
  }
}
