import type { Format } from "./format.ts";
import { json } from "./json-format.ts";
import { toml } from "./toml-format.ts";

export function formatOf(path: string): Format {
  return path.endsWith(".toml") ? toml : json;
}
