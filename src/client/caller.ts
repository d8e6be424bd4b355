import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { PROXY_RUNTIME_ENV } from "../platform/self.ts";
import type { Caller } from "../protocol/call.ts";
import { Failure } from "../protocol/failure.ts";

/** One project has one name, whichever link leads to it. */
function projectPath(path: string): string {
  try {
    return realpathSync(resolve(path));
  } catch {
    throw new Failure(`The project's folder ${path} does not exist. Check the path, or AGNT_PROJECT_PATH.`);
  }
}

/** Who is calling: `root` is the project that an MCP client named. */
export function describeCaller(face: Caller["face"], root?: string): Caller {
  const project = projectPath(Bun.env.AGNT_PROJECT_PATH || root || ".");
  // Children get the caller's environment, and must not inherit what agnt set for itself.
  const own: Record<string, string> = PROXY_RUNTIME_ENV;
  const inherited = Object.entries(Bun.env).filter(
    ([name, value]) => value !== undefined && own[name] !== value,
  );
  return {
    face,
    id: face === "cli" ? "cli" : `mcp-${process.pid}-${performance.timeOrigin}`,
    pid: process.pid,
    project,
    cwd: face === "cli" ? process.cwd() : project,
    env: Object.fromEntries(inherited) as Record<string, string>,
  };
}
