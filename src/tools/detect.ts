import { resolve } from "node:path";
import { loadTrustedConfig } from "../project/config.ts";
import { detectProject } from "../project/detect/detect.ts";
import type { detectTool } from "../protocol/tools/detect.ts";
import type { Handler } from "./tool.ts";

export const handle: Handler<typeof detectTool> = async ({ path }, context) => {
  const folder = path ? resolve(context.caller.cwd, path) : context.project;
  const { type, name, scripts, packageManager, metadata } = detectProject(folder);
  const { config, notice } = await loadTrustedConfig(folder, context.services.paths);
  const names = new Set([...(config?.scripts.map((script) => script.name) ?? []), ...scripts.keys()]);
  if (config) metadata.config = config.path;
  return {
    data: { type, name, scripts: [...names], package_manager: packageManager, metadata, message: notice },
  };
};
