import { Command } from "commander";
import { plural } from "../../protocol/text.ts";
import { type Arguments, call } from "../call.ts";
import { withExample } from "../example.ts";
import { formatTable } from "../fields.ts";
import { paint, print, tell } from "../output.ts";

type Listed<Name extends string> = Record<Name, Arguments[]>;

export function command(): Command {
  return withExample(new Command("status"), "agnt status")
    .description("Show what runs in this project")
    .option("--json", "Print the result as JSON")
    .action(({ json }: { json?: boolean }) => showStatus(json === true));
}

async function showStatus(json: boolean): Promise<void> {
  const { data: daemon, notice } = await call("daemon", { action: "status" });
  const status = daemon.running ? await whatRuns() : NOTHING;
  if (json) return print(JSON.stringify({ daemon, ...status }));
  const { processes, proxies, tunnels, error_count, warning_count } = status;
  const sections = [
    table(processes, ({ id, state, runtime, urls, command }) => ({
      process: id,
      state,
      runtime,
      urls,
      command,
    })),
    table(proxies, ({ id, url, target_url, total_requests }) => ({
      proxy: id,
      url,
      target: target_url,
      requests: total_requests,
    })),
    table(tunnels, ({ id, state, public_url }) => ({ tunnel: id, state, url: public_url })),
  ].filter(Boolean);
  const faults = `${plural(error_count, "error")}, ${plural(warning_count, "warning")}`;
  if (sections.length === 0) sections.push("Nothing runs in this project. Start it with agnt up.");
  else
    sections.push(
      error_count + warning_count > 0 ? paint("yellow", `${faults}: see agnt errors.`) : "No errors.",
    );
  await print(sections.join("\n\n"));
  if (notice) tell(notice, "yellow");
}

const NOTHING = { processes: [], proxies: [], tunnels: [], error_count: 0, warning_count: 0 };

async function whatRuns(): Promise<
  Listed<"processes" | "proxies" | "tunnels"> & Record<"error_count" | "warning_count", number>
> {
  const [{ data: proc }, { data: proxy }, { data: tunnel }, { data: errors }] = await Promise.all([
    call<Listed<"processes">>("proc", { action: "list" }),
    call<Listed<"proxies">>("proxy", { action: "list" }),
    call<Listed<"tunnels">>("tunnel", { action: "list" }),
    // Counting is not reading, so it must not move anyone's `since: "last"`.
    call<{ error_count: number; warning_count: number }>("get_errors", { limit: 1 }, "status"),
  ]);
  const { error_count, warning_count } = errors;
  return {
    processes: proc.processes,
    proxies: proxy.proxies,
    tunnels: tunnel.tunnels,
    error_count,
    warning_count,
  };
}

function table(rows: Arguments[], columns: (row: Arguments) => Arguments): string {
  return rows.length > 0 ? formatTable(rows.map(columns)) : "";
}
