import { existsSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { RootsListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { describeCaller } from "../client/caller.ts";
import type { Caller } from "../protocol/call.ts";

const ROOTS_TIMEOUT_MS = 3000;

/** Gives each call its caller, whose project follows the client's first root. */
export function trackCaller(server: Server): (args: Record<string, unknown>) => Promise<Caller> {
  let root: Promise<string | undefined> | undefined;
  let named: string | undefined;
  server.setNotificationHandler(RootsListChangedNotificationSchema, () => {
    root = undefined;
  });
  return async ({ path }) => {
    root ??= firstRoot(server);
    const known = (await root) ?? process.cwd();
    if (dirname(known) !== known) return describeCaller("mcp", known);
    // Desktop clients start servers in `/`. There the last `path` that a call gave names the project.
    if (typeof path === "string" && isAbsolute(path) && existsSync(path)) named = path;
    return describeCaller("mcp", named);
  };
}

async function firstRoot(server: Server): Promise<string | undefined> {
  if (!server.getClientCapabilities()?.roots) return undefined;
  try {
    const { roots } = await server.listRoots(undefined, { timeout: ROOTS_TIMEOUT_MS });
    return roots.map(({ uri }) => fileURLToPath(uri)).find((path) => existsSync(path));
  } catch {
    return undefined;
  }
}
