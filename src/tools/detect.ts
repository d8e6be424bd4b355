import { resolve } from "node:path";
import { detectProject } from "../project/detect/detect.ts";
import type { detectTool } from "../protocol/tools/detect.ts";
import type { Handler } from "./tool.ts";

export const handle: Handler<typeof detectTool> = ({ path }, context) => {
  const folder = path ? resolve(context.caller.cwd, path) : context.project;
  const { type, name, scripts, packageManager, metadata } = detectProject(folder);
  return { data: { type, name, scripts: [...scripts.keys()], package_manager: packageManager, metadata } };
};
