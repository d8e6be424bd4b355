const MAX_DEPTH = 30;
const MAX_VALUES = 500_000;

/** Any value as JSON: cycles, nodes, errors and collections become something that can be read. */
export function toJson(root: unknown): unknown {
  const ancestors = new Set<object>();
  let budget = MAX_VALUES;

  const convert = (value: unknown): unknown => {
    if (budget-- < 0)
      throw new Error(`The result has over ${MAX_VALUES} values. Return only the part that you need.`);
    if (typeof value === "function") return `[function ${value.name}]`;
    if (typeof value === "bigint" || typeof value === "symbol") return String(value);
    if (typeof value === "number" && !Number.isFinite(value)) return String(value);
    if (typeof value !== "object" || value === null) return value;
    if (ancestors.has(value)) return "[circular]";
    if (ancestors.size >= MAX_DEPTH) return "[too deep]";
    ancestors.add(value);
    const converted = convertObject(value);
    ancestors.delete(value);
    return converted;
  };

  const convertObject = (value: object): unknown => {
    if ((value as Window).window === value) return "[window]";
    if (typeof (value as Node).nodeType === "number" && "nodeName" in value)
      return describeNode(value as Node);
    if (value instanceof Error) return { name: value.name, message: value.message, stack: value.stack };
    if (value instanceof RegExp) return String(value);
    if (value instanceof ArrayBuffer) return `[${value.byteLength} bytes]`;
    if ("toJSON" in value && typeof value.toJSON === "function") return convert(value.toJSON());
    if (value instanceof Map || value instanceof Headers || value instanceof URLSearchParams) {
      return Object.fromEntries([...value].map(([key, inner]) => [String(key), convert(inner)]));
    }
    if (Symbol.iterator in value) return Array.from(value as Iterable<unknown>, convert);
    const fields: [string, unknown][] = [];
    // The browser's own objects keep their fields on the prototype.
    for (const key in value) {
      const inner = read(value, key);
      if (typeof inner !== "function" || Object.hasOwn(value, key)) fields.push([key, convert(inner)]);
    }
    return Object.fromEntries(fields);
  };

  return convert(root);
}

function read(owner: object, key: string): unknown {
  try {
    return (owner as Record<string, unknown>)[key];
  } catch (error) {
    return `[${error}]`;
  }
}

function describeNode(node: Node): unknown {
  const text = node.textContent?.replace(/\s+/g, " ").trim().slice(0, 200);
  if (node.nodeType !== Node.ELEMENT_NODE) return { node: node.nodeName, text };
  const element = node as Element;
  return {
    tag: element.localName,
    id: element.getAttribute("id") ?? undefined,
    classes: [...element.classList],
    text,
  };
}
