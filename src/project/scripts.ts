import type { Command } from "../process/command.ts";
import { Failure } from "../protocol/failure.ts";
import { nearest } from "../protocol/text.ts";
import { detectProject } from "./detect/detect.ts";

/** The scripts that start a dev server, best first. */
export const SERVER_SCRIPTS = ["dev", "start", "serve", "develop", "run", "preview"];

/** `alsoKnown` are the config's scripts, which an error should list too. */
export function detectedScript(
  folder: string,
  name: string,
  args: string[],
  alsoKnown: string[] = [],
): Command {
  const { scripts } = detectProject(folder);
  const script = scripts.get(name);
  if (script) return script(args);
  const known = [...new Set([...alsoKnown, ...scripts.keys()])];
  const next =
    known.length > 0
      ? `Did you mean "${nearest(name, known)}"? The scripts are ${known.join(", ")}.`
      : "It is no Go, Node or Python project. Give the project's path, or a raw command.";
  throw new Failure(`${folder} has no script ${JSON.stringify(name)}. ${next}`);
}
