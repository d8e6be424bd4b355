// What a process uses, as Linux counts it.
import { readdirSync, readFileSync } from "node:fs";

export function residentMegabytes(pid: number) {
  return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

/** The time that its threads have spent on a core. */
export function cpuMilliseconds(pid: number) {
  const threads = readdirSync(`/proc/${pid}/task`);
  const nanoseconds = (thread: string) =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10);
  return threads.reduce((sum, thread) => sum + nanoseconds(thread), 0) / 1e6;
}
