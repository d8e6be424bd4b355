import { parse as parseToml, stringify as toToml } from "smol-toml";
import type { Entry } from "./clients.ts";
import { type Format, SERVER_NAME } from "./format.ts";

export const toml: Format = {
  parse(text): Entry {
    try {
      return parseToml(text, { integersAsBigInt: "asNeeded" });
    } catch (error) {
      throw new Error(`line ${(error as { line?: number }).line}`);
    }
  },
  edit(text, key, fields): string {
    const header = String.raw`^[ \t]*\[\s*${key}\s*\.\s*["']?${SERVER_NAME}["']?\s*`;
    const sections = text.split(/^(?=[ \t]*\[[^\n,]*\][ \t]*(?:#.*)?$)/m);
    if (!fields) {
      const isOurs = (section: string): boolean => new RegExp(String.raw`${header}[.\]]`).test(section);
      // Comments at the end of a section are about the next one.
      const tail = (section: string): string =>
        /(?<=\n)[ \t]*#.*\n?(?:[ \t]*(?:#.*)?\n)*$/.exec(section)?.[0] ?? "";
      return sections
        .map((section) => (isOurs(section) ? tail(section) : section))
        .join("")
        .replace(/\n\n$/, "\n");
    }
    const at = sections.findIndex((section) => new RegExp(String.raw`${header}\]`).test(section));
    const gap = text === "" ? "" : text.endsWith("\n") ? "\n" : "\n\n";
    if (at < 0) return text + gap + toToml({ [key]: { [SERVER_NAME]: fields } });
    const setField = (section: string, [name, value]: [string, unknown]): string => {
      const line = toToml({ [name]: value }).trim();
      const old = new RegExp(
        String.raw`(?<=^[ \t]*)${name}\s*=\s*(?:\[[^\]]*\]|"(?:\\.|[^"])*"|'[^']*')`,
        "m",
      );
      return old.test(section) ? section.replace(old, () => line) : section.replace(/$/m, () => `\n${line}`);
    };
    return sections.with(at, Object.entries(fields).reduce(setField, sections[at] ?? "")).join("");
  },
};
