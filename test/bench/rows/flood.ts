import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../../support/sandbox.ts";
import { interleave, type Report, timed } from "../measure.ts";

const ROUNDS = 7;
const BYTES = 200_000_000;
const LINE = "GET /api/orders/1042 200 in 3ms, from a server that logs each request";
const CALL_EVERY_MS = 10;
const PRINTERS = {
  "as fast as a pipe goes (yes)": `yes '${LINE}' | head -c ${BYTES}`,
  "one line without an end": `head -c ${BYTES} /dev/zero | tr '\\0' x`,
  "a Node program, 4 KB a write": `node -e 'const lines = "${LINE}\\n".repeat(60).slice(-4000); for (let n = 0; n < ${BYTES / 4000}; n++) fs.writeSync(1, lines)'`,
};

export async function run(): Promise<Report> {
  await using sandbox = new Sandbox();
  const [agent, other] = [await sandbox.mcp(), await sandbox.mcp()];
  const file = join(sandbox.root, "piped.log");

  const piped = async (printer: string) => {
    const { ms } = await timed(() => Bun.spawn(["sh", "-c", `${printer} | cat > '${file}'`]).exited);
    if (statSync(file).size !== BYTES) throw new Error(`${printer} did not print ${BYTES} bytes`);
    rmSync(file);
    return ms;
  };
  const supervised = async (printer: string, calls: number[]) => {
    const command = `${printer}; echo; echo the end`;
    const running = timed(() => agent.json("run", { raw: true, id: "flood", command, mode: "foreground" }));
    while (Bun.peek.status(running) === "pending") {
      calls.push((await timed(() => other.text("proc", { action: "list" }))).ms);
      await Bun.sleep(CALL_EVERY_MS);
    }
    const { ms, result } = await running;
    const last = await agent.text("proc", { action: "output", process_id: "flood", tail: 1 });
    if (result.exit_code !== 0 || !last.startsWith("the end")) throw new Error(`${printer} was cut short`);
    return ms;
  };

  await other.text("proc", { action: "list" });
  const table: Report["table"] = [["ms", "piped to a file", "under agnt", "ratio", "slowest other call"]];
  const [ratios, slowest]: number[][] = [[], []];
  for (const [name, printer] of Object.entries(PRINTERS)) {
    const calls: number[] = [];
    const [plain, ours] = await interleave([piped, supervised], ROUNDS, (how) => how(printer, calls));
    ratios.push(ours / plain);
    slowest.push(Math.round(Math.max(...calls)));
    table.push([
      name,
      Math.round(plain),
      Math.round(ours),
      (ours / plain).toFixed(2),
      `${slowest.at(-1)} of ${calls.length} calls`,
    ]);
  }
  const [ratio, call] = [Math.max(...ratios), Math.max(...slowest)];
  return {
    title: "A process that prints 200 MB",
    table,
    targets: [
      { claim: `it takes up to ${ratio.toFixed(2)} × piping it to a file (at most 2)`, met: ratio <= 2 },
      { claim: `meanwhile the slowest other call takes ${call} ms (at most 100)`, met: call <= 100 },
    ],
  };
}
