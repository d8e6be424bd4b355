import { applyEdits, createScanner, findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { parseJsonTable } from "../project/json.ts";
import { type Format, SERVER_NAME } from "./format.ts";

// The library's own `modify` moves and drops the comments next to what it changes, so it only reads here.
export const json: Format = {
  parse: parseJsonTable,
  edit(text, key, fields): string {
    if (!fields) return withoutServer(text, key);
    const start = parseTree(text) ? text : `${text.replace(/(?<=.)$/, "\n")}{}\n`;
    // Each new field goes first, so the last is set first.
    return Object.entries(fields).reduceRight(
      (edited, [name, value]) => withValue(edited, [key, SERVER_NAME, name], value),
      start,
    );
  },
};

function withValue(text: string, path: string[], value: unknown): string {
  const root = parseTree(text) as Node;
  const existing = findNodeAtLocation(root, path);
  if (existing)
    return applyEdits(text, [
      { offset: existing.offset, length: existing.length, content: JSON.stringify(value) },
    ]);
  const [name = "", outer] = [path.at(-1), path.slice(0, -1)];
  const parent = findNodeAtLocation(root, outer);
  if (!parent) return withValue(withValue(text, outer, {}), path, value);

  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  // It goes on a line of its own, below a comment that stands beside the brace.
  const beside = /^[ \t]*(?:\/\/.*)?(?=\n)/.exec(text.slice(parent.offset + 1))?.[0];
  const hasOthers = Boolean(parent.children?.length);
  const rest = beside === undefined ? `\n${unit.repeat(outer.length + Number(hasOthers))}` : "";
  const content = `\n${unit.repeat(path.length)}"${name}": ${JSON.stringify(value)}${hasOthers ? "," : ""}${rest}`;
  return applyEdits(text, [{ offset: parent.offset + 1 + (beside?.length ?? 0), length: 0, content }]);
}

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
