import { Command, Option } from "commander";
import { DaemonAbsent, requestDaemon } from "../../client/connection.ts";
import { withExample } from "../example.ts";
import { print } from "../output.ts";

interface NotifyOptions {
  message: string;
  type: string;
  title?: string;
  json?: boolean;
}

export function command(): Command {
  return withExample(new Command("notify"), 'agnt notify --type success --message "The tests pass"')
    .description("Show a toast in every proxied tab")
    .requiredOption("--message <text>", "What it says")
    .addOption(
      new Option("--type <type>", "Its look")
        .choices(["info", "success", "warning", "error"])
        .default("info"),
    )
    .option("--title <text>", "Its heading")
    .option("--json", "Print in how many tabs it showed")
    .action(async ({ json, message, type, title }: NotifyOptions) => {
      // An agent's hook calls this whether or not agnt is in use, so no daemon is no failure.
      const response = await requestDaemon("/sessions/notify", { body: { message, type, title } }).catch(
        (error) => {
          if (!(error instanceof DaemonAbsent)) throw error;
        },
      );
      if (json) await print(response ? await response.text() : '{"tabs":0}');
    });
}
