// Runs each file of rows/, or those that are named: `npm run bench -- browser vision`.
import { readdirSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { join } from "node:path";
import type { Report } from "./measure.ts";

const ROWS = join(import.meta.dir, "rows");
const known = readdirSync(ROWS)
  .map((file) => file.replace(/\.ts$/, ""))
  .sort();
const wanted = Bun.argv.length > 2 ? Bun.argv.slice(2) : known;
const unknown = wanted.find((name) => !known.includes(name));
if (unknown) {
  console.error(`No benchmark is named ${unknown}. There are: ${known.join(", ")}.`);
  process.exit(2);
}

console.log(`${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}, Bun ${Bun.version}`);
for (const name of wanted) {
  const { title, table, targets }: Report = await (await import(join(ROWS, `${name}.ts`))).run();
  const [header, ...rows] = table;
  console.log(`\n## ${title}\n`);
  for (const row of [header, header.map(() => "---"), ...rows]) console.log(`| ${row.join(" | ")} |`);
  console.log();
  for (const { claim, met } of targets) console.log(`${met ? "met   " : "MISSED"} ${claim}`);
  if (targets.some(({ met }) => !met)) process.exitCode = 1;
}
