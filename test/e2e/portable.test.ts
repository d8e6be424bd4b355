import { afterAll, expect, test } from "bun:test";
import { mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { answers } from "../support/processes.ts";
import { eventually } from "../support/until.ts";

// The main loop with no POSIX tool in it, so that it runs on Windows too.
const WINDOWS = process.platform === "win32";
const AGNT = join(import.meta.dir, "../../dist", WINDOWS ? "agnt.exe" : "agnt");
const project = realpathSync(mkdtempSync(join(tmpdir(), "agnt-")));
const env = {
  ...Bun.env,
  AGNT_HOME: join(project, "state"),
  HOME: project,
  AGNT_SOCKET: "",
  AGNT_PROJECT_PATH: "",
};

async function agnt(...args: string[]) {
  const child = Bun.spawn([AGNT, ...args], { cwd: project, env, stderr: "pipe" });
  const [stdout, stderr] = await Promise.all([child.stdout.text(), child.stderr.text()]);
  if ((await child.exited) !== 0) throw new Error(`agnt ${args.join(" ")}: ${stderr}${stdout}`);
  return args.includes("--json") ? JSON.parse(stdout) : stdout;
}

const files = {
  "parent.js": `Bun.spawn([process.execPath, "server.js"], { stdio: ["ignore", "inherit", "inherit"], detached: true });
    for (const signal of ["SIGTERM", "SIGBREAK"]) process.on(signal, () => process.exit(require("fs").writeFileSync("asked", "yes")));
    setInterval(() => {}, 1000);`,
  "server.js": `const { port } = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch({ url }) {
      if (url.endsWith("/bug")) console.error(new RangeError("no stock"));
      return new Response("the shop");
    } });
    console.log("http://127.0.0.1:" + port);`,
  "words.js": "console.log(JSON.stringify(process.argv.slice(2)))",
  "words.cmd": `@"${process.execPath}" words.js %*`,
  ".agnt.kdl": `scripts { dev { command ${JSON.stringify(process.execPath)}; args "parent.js"; }; }
    proxies { app { script "dev"; autostart true; }; }`,
};
for (const [name, text] of Object.entries(files)) writeFileSync(join(project, name), text);

afterAll(async () => {
  await agnt("daemon", "stop", "--timeout", "1s");
  // Windows may refuse while the daemon's files are still closing.
  await rm(project, { recursive: true, force: true, maxRetries: 5 }).catch(() => {});
});

test("up, an error, and a stop that asks first and leaves no grandchild", async () => {
  await agnt("trust");
  const [{ url, target_url }] = (await agnt("up", "--json")).proxies;
  expect(await (await fetch(new URL("/bug", url))).text()).toBe("the shop");
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: AGNT, args: ["mcp"], cwd: project, env }));
  await eventually(async () => {
    const { content } = await client.callTool({ name: "get_errors" });
    expect(JSON.stringify(content)).toMatch(/RangeError.*no stock.*server\.js:2/);
  }).finally(() => client.close());
  await agnt("down");
  expect(await answers(target_url)).toBe(false);
  expect(readFileSync(join(project, "asked"), "utf8")).toBe("yes");
});

test("a killed daemon takes its processes along", async () => {
  const [{ target_url }] = (await agnt("up", "--json")).proxies;
  process.kill((await agnt("daemon", "status", "--json")).pid, "SIGKILL");
  await eventually(async () => expect(await answers(target_url)).toBe(false));
  expect((await agnt("proc", "status", "dev", "--json")).state).toBe("stopped");
});

test("arguments arrive whole, through a shell line or a batch file", async () => {
  const words = ["a b", "x&y", "c:\\dir\\", "", "(1)"];
  for (const command of [`"${process.execPath}" words.js`, ...(WINDOWS ? ["./words.cmd"] : [])]) {
    const { stdout } = await agnt(
      "proc",
      "run",
      "--json",
      "--mode",
      "foreground-raw",
      "--command",
      command,
      "--",
      ...words,
    );
    expect(JSON.parse(stdout)).toEqual(words);
  }
});
