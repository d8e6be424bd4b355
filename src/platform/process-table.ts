import { existsSync, readdirSync, readFileSync } from "node:fs";

/** Set in every child's environment, so that one that left its process group can still be found. */
export const TAG_VARIABLE = "AGNT_PROCESS_TAG";
const TAG = new RegExp(`(?:^|[\\0 ])${TAG_VARIABLE}=([\\w.-]+)`);

export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  name: string;
  /** With the pid, it tells this process from a later one that is given the same pid. */
  started: string;
  tag?: string;
}

let nextScan: Promise<ProcessRow[]> | undefined;

/** The living processes, as read after this call. Callers that ask together share one reading. */
export function processTable(): Promise<ProcessRow[]> {
  // There a Job Object keeps track of a tree.
  if (process.platform === "win32") return Promise.resolve([]);
  nextScan ??= new Promise(setImmediate).then(() => {
    nextScan = undefined;
    return existsSync("/proc/self/stat") ? tableFromProc() : tableFromPs();
  });
  return nextScan;
}

export function tableFromProc(): ProcessRow[] {
  return readdirSync("/proc").flatMap((pid) => {
    const [, name, rest] = (/^\d/.test(pid) && /\((.*)\) (.*)/s.exec(readProc(pid, "stat"))) || [];
    if (name === undefined || rest === undefined) return [];
    const fields = rest.split(" ");
    const [state, parent, group, threads, started = ""] = [0, 1, 2, 17, 19].map((at) => fields[at]);
    // A zombie whose other threads are still ending keeps its ports open.
    if (state === "Z" && Number(threads) <= 1) return [];
    const tag = TAG.exec(readProc(pid, "environ"))?.[1];
    return [{ pid: Number(pid), parent: Number(parent), group: Number(group), name, started, tag }];
  });
}

function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    // It has ended, or is another user's.
    return "";
  }
}

/** For macOS, which has no /proc. `e` appends each process's environment to its command. */
export async function tableFromPs(): Promise<ProcessRow[]> {
  const columns = ["pid", "ppid", "pgid", "state", "lstart", "command"].flatMap((name) => ["-o", `${name}=`]);
  const ps = Bun.spawn(["/bin/ps", "axeww", ...columns], { env: { LC_ALL: "C" }, stderr: "ignore" });
  const rows = (await ps.stdout.text()).matchAll(/^ *(\d+) +(\d+) +(\d+) +([^Z\s]\S*) +(.{24}) +(.*)$/gm);
  return [...rows].map(([, pid, parent, group, , started = "", command = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    name: /[^/ ]*(?= |$)/.exec(command)?.[0] ?? "",
    started,
    tag: TAG.exec(command)?.[1],
  }));
}
