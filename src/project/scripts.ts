import { dirname } from "node:path";
import { type Command, commandFrom } from "../process/command.ts";
import type { ProcessSpec } from "../process/record.ts";
import { Failure } from "../protocol/failure.ts";
import { nearest } from "../protocol/text.ts";
import type { Config } from "./config-format.ts";
import { detectProject } from "./detect/detect.ts";

/** The scripts that start a dev server, best first. */
const SERVER_SCRIPTS = ["dev", "start", "serve", "develop", "run"];

export interface ScriptRequest {
  project: string;
  name: string;
  config?: Config;
  /** In place of the project's folder. The config's scripts do not apply in one that is not theirs. */
  folder?: string;
  args?: string[];
}

export function serverScript(project: string, config?: Config): string | undefined {
  const { scripts } = detectProject(project);
  return SERVER_SCRIPTS.find(
    (name) => scripts.has(name) || config?.scripts.some((script) => script.name === name),
  );
}

/** The config's script of that name, else the detected one. */
export function scriptSpec({ project, name, config, folder, args = [] }: ScriptRequest): ProcessSpec {
  const scripts = config?.scripts ?? [];
  const script = scripts.find((candidate) => candidate.name === name);
  const base = { project, id: name, alerts: config?.alerts };
  if (!config || !script || ![undefined, project, dirname(config.path), script.cwd].includes(folder)) {
    const cwd = folder ?? project;
    return {
      ...base,
      cwd,
      command: detectedScript(
        cwd,
        name,
        args,
        scripts.map((other) => other.name),
      ),
    };
  }
  const { run, command: program, cwd, env, autoRestart, urlMatchers } = script;
  const words = [...script.args, ...args];
  const own = run ? { program: run, args: words, shell: true } : program && commandFrom(program, words, cwd);
  return { ...base, cwd, env, autoRestart, urlMatchers, command: own || detectedScript(cwd, name, words) };
}

function detectedScript(folder: string, name: string, args: string[], configured: string[] = []): Command {
  const { scripts } = detectProject(folder);
  const script = scripts.get(name);
  if (script) return script(args);
  const known = [...new Set([...configured, ...scripts.keys()])].filter((other) => other !== name);
  const next =
    known.length > 0
      ? `Did you mean "${nearest(name, known)}"? The scripts are ${known.join(", ")}.`
      : "It is no Go, Node or Python project. Give the project's path, or a raw command.";
  throw new Failure(`${folder} has no script ${JSON.stringify(name)}. ${next}`);
}
