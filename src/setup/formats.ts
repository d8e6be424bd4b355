import {
  applyEdits,
  createScanner,
  findNodeAtLocation,
  modify,
  type Node,
  type ParseError,
  parse as parseJson,
  parseTree,
} from "jsonc-parser";
import { parse as parseToml, stringify as toToml } from "smol-toml";
import type { Entry } from "./clients.ts";

export const SERVER_NAME = "agnt";

/** A config file's syntax. Edits keep the rest of the text as it is, comments too. */
export interface Format {
  /** Throws where the text is not valid. */
  parse(text: string): Entry;
  /** The text with agnt's entry under `key` given these fields, or removed. */
  edit(text: string, key: string, fields: Entry | undefined): string;
}

export function formatOf(path: string): Format {
  return path.endsWith(".toml") ? toml : json;
}

export function tableOf(value: unknown): Entry | undefined {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Entry) : undefined;
}

const json: Format = {
  parse(text): Entry {
    const errors: ParseError[] = [];
    const value: unknown =
      parseJson(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
    const table = tableOf(value);
    if (table && errors.length === 0) return table;
    throw new Error(
      errors[0] ? `line ${text.slice(0, errors[0].offset).split("\n").length}` : "not an object",
    );
  },
  edit(text, key, fields): string {
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length, eol: "\n" };
    const set = (before: string, path: string[], value: unknown): string =>
      applyEdits(before, modify(before, [key, SERVER_NAME, ...path], value, { formattingOptions }));
    if (!fields) return withoutServer(text, key);
    const hasValue = parseJson(text) !== undefined;
    return Object.entries(fields).reduce(
      (edited, [name, value]) => set(edited, [name], value),
      hasValue ? text : `${text}{}\n`,
    );
  },
};

/** `modify` would take the comments around the entry with it. */
function withoutServer(text: string, key: string): string {
  const property = findNodeAtLocation(parseTree(text) as Node, [key, SERVER_NAME])?.parent;
  const siblings = property?.parent?.children;
  if (!property || !siblings) return text;
  const endOf = ({ offset, length }: Node): number => offset + length;
  const commaAfter = (node: Node | undefined): number | undefined => {
    if (!node) return undefined;
    const scanner = createScanner(text, true);
    scanner.setPosition(endOf(node));
    scanner.scan();
    return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
  };
  const comma = commaAfter(property) ?? commaAfter(siblings[siblings.indexOf(property) - 1]);
  // Its line goes with it, unless something else stands there.
  const ownsLine = /^,?[ \t]*\n/.test(text.slice(endOf(property)));
  const start =
    property.offset - ((ownsLine && /\n[ \t]*$/.exec(text.slice(0, property.offset))?.[0].length) || 0);
  const cuts = [{ offset: start, length: endOf(property) - start, content: "" }];
  return applyEdits(text, comma === undefined ? cuts : [...cuts, { offset: comma, length: 1, content: "" }]);
}

const toml: Format = {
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
