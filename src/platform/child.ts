import { closeSync } from "node:fs";
import type { Child, ChildOptions } from "./child-types.ts";
import { TAG_VARIABLE } from "./process-table.ts";
import { ProcessTree } from "./process-tree.ts";
import { readPipe, realPipes } from "./real-pipes.ts";
import type { Reaper } from "./reaper.ts";
import { spawnInJob } from "./windows/child.ts";

let spawned = 0;

export function spawnChild(options: ChildOptions, reaper: Reaper): Child {
  return process.platform === "win32" ? spawnInJob(options) : spawnInGroup(options, reaper);
}

function spawnInGroup({ argv, cwd, env, stdin }: ChildOptions, reaper: Reaper): Child {
  const tag = `${reaper.tag}.${++spawned}.`;
  const pipes = realPipes();
  reaper.arm();
  let child: Bun.Subprocess;
  try {
    child = Bun.spawn([...argv], {
      cwd,
      env: { ...env, [TAG_VARIABLE]: tag },
      detached: true,
      stdio: [stdin === "idle" ? "pipe" : "ignore", pipes[0]?.write ?? "pipe", pipes[1]?.write ?? "pipe"],
    });
  } catch (error) {
    for (const { read } of pipes) closeSync(read);
    throw error;
  } finally {
    for (const { write } of pipes) closeSync(write);
  }
  const { pid } = child;
  reaper.watch(pid);
  let tree = new ProcessTree([pid], tag);
  return {
    pid,
    stdout: pipes[0] ? readPipe(pipes[0]) : (child.stdout as ReadableStream<Uint8Array>),
    stderr: pipes[1] ? readPipe(pipes[1]) : (child.stderr as ReadableStream<Uint8Array>),
    exited: child.exited.then((code) => ({ code, signal: child.signalCode?.toString() })),
    async endGroup(graceMs): Promise<void> {
      await new ProcessTree([pid]).end(graceMs);
      // From here on the number may be a stranger's.
      tree = new ProcessTree([], tag);
      reaper.forget(pid);
    },
    endTree: (graceMs) => tree.end(graceMs),
  };
}
