import { expect, test } from "bun:test";
import { listenersFromLsof, listenersFromProc } from "../../src/platform/listeners.ts";
import { TAG_VARIABLE, tableFromProc, tableFromPs } from "../../src/platform/process-table.ts";
import { ProcessTree } from "../../src/platform/process-tree.ts";
import { loginPath, shellCommand } from "../../src/platform/shell.ts";
import { isRunning } from "../support/processes.ts";
import { until } from "../support/until.ts";

const LINUX = process.platform === "linux";

// macOS has only the second of each pair, so both are held to the same answers.
test.each(LINUX ? [tableFromProc, tableFromPs] : [tableFromPs])(
  "%p finds a child, its group and its tag",
  async (read) => {
    await using child = Bun.spawn(["sleep", "60"], {
      detached: true,
      env: { ...Bun.env, [TAG_VARIABLE]: "a-b.1." },
    });
    const row = await until(async () =>
      (await read()).find(({ pid, name }) => pid === child.pid && name === "sleep"),
    );
    expect(row).toMatchObject({ parent: process.pid, group: child.pid, tag: "a-b.1." });
  },
);

test.each(LINUX ? [listenersFromProc, listenersFromLsof] : [listenersFromLsof])(
  "%p finds who listens",
  async (read) => {
    using server = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
    const found = (await read()).filter(({ port }) => port === server.port);
    expect(found.map(({ mine, pids }) => [mine, pids()])).toEqual([[true, [process.pid]]]);
  },
);

test.if(LINUX)(
  "ending a tree spares the browser that it opened, and processes with another tag",
  async () => {
    const tag = crypto.randomUUID();
    const tagged = (value: string, script: string) =>
      Bun.spawn([process.execPath, "-e", `${script}; console.log(); setInterval(() => {}, 1000)`], {
        detached: true,
        env: { [TAG_VARIABLE]: value },
      });
    await using worker = tagged(`${tag}.1.`, "");
    await using browser = tagged(`${tag}.1.`, "require('fs').writeFileSync('/proc/self/comm', 'firefox')");
    await using other = tagged(`${tag}.10.`, "");
    for (const { stdout } of [worker, browser, other]) await stdout.getReader().read();
    expect(await new ProcessTree([], `${tag}.1.`).end(0)).toBe(true);
    expect([worker, browser, other].map(({ pid }) => isRunning(pid))).toEqual([false, true, true]);
  },
);

test("arguments reach a shell line as they are", () => {
  const words = ["a b", "$HOME", "it's", "; ls", "*"];
  expect(Bun.spawnSync(shellCommand("printf '%s|'", words)).stdout.toString()).toBe(`${words.join("|")}|`);
});

test("a login shell that cannot start gives no PATH", async () => {
  expect(await loginPath({ SHELL: "/no/such/shell" })).toBeUndefined();
});
