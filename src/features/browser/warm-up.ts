import { existsSync } from "node:fs";
import { filesWhere } from "../../core/source/project-files.ts";
import { TEMPLATE } from "../../core/source/templates.ts";
import type { Caller } from "../../core/tool/call.ts";
import { mergeEnv } from "../../lib/platform/environment.ts";
import type { Paths } from "../../lib/platform/paths.ts";
import { profileFolder } from "./profile-folder.ts";

/** Whether an agent that starts a server will most likely open it next, so that the browser is worth starting ahead. */

const COMPONENT = /\.(?:[jt]sx|vue|svelte|astro)$/;

function mayLaunch({ face, env }: Caller): boolean {
  return face === "mcp" && !env.AGNT_CDP_URL && !Bun.env.AGNT_CDP_URL;
}

export function hasUsedBrowser(paths: Paths, caller: Caller): boolean {
  return mayLaunch(caller) && existsSync(profileFolder(paths, caller.project));
}

/** For a project that has never used the browser. A headless copy of the user's own would take their links on macOS. */
export async function mayWantFirstBrowser(caller: Caller): Promise<boolean> {
  if (!mayLaunch(caller)) return false;
  const pages = await filesWhere(caller.project, (name) => TEMPLATE.test(name) || COMPONENT.test(name));
  if (pages.length === 0) return false;
  const { findBrowsers } = await import("./chromium/locate.ts");
  return findBrowsers(mergeEnv([Bun.env, caller.env])).some(({ personal }) => !personal);
}
