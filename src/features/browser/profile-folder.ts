import { join } from "node:path";
import { fileNameFor, type Paths } from "../../lib/platform/paths.ts";

export function profileFolder(paths: Paths, project: string): string {
  return join(paths.home, "profiles", fileNameFor(project));
}
