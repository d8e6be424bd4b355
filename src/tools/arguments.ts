import type { z } from "zod";
import type { CatalogEntry, SchemaNode } from "../protocol/catalog-builder.ts";
import { UsageFailure } from "../protocol/failure.ts";
import { clip, nearest } from "../protocol/text.ts";
import type { ToolDefinition } from "../protocol/tool.ts";

type Arguments = Record<string, unknown>;

/** Gemini CLI adds this to every tool, for its own scheduler. */
const CLIENT_PARAMETERS = ["wait_for_previous"];

/** Checks a call against the tool's definition, and gives the handler's input. */
export function parseArguments(tool: ToolDefinition, entry: CatalogEntry, given: Arguments): Arguments {
  const args = coerceObject(given, entry.input, "", tool.name);
  const parsed = tool.input.safeParse(args, { reportInput: true });
  if (!parsed.success) {
    const problems = parsed.error.issues.slice(0, 3).map((issue) => explain(issue, entry));
    throw new UsageFailure(`${tool.name}: ${problems.join(" ")}`);
  }
  checkAction(entry, String(parsed.data.action), args);
  return parsed.data;
}

function coerceObject(given: Arguments, schema: SchemaNode, prefix: string, tool: string): Arguments {
  const properties = schema.properties ?? {};
  const result: Arguments = {};
  for (const [name, value] of Object.entries(given)) {
    if (value === null || value === undefined || CLIENT_PARAMETERS.includes(name)) continue;
    const node = Object.hasOwn(properties, name) ? properties[name] : undefined;
    if (!node) {
      const unknown = JSON.stringify(prefix + clip(name, 60));
      const known = Object.keys(properties);
      throw new UsageFailure(
        `${tool} has no parameter ${unknown}. Did you mean "${prefix}${nearest(name, known)}"? ` +
          `It takes ${known.join(", ")}.`,
      );
    }
    // Some models fill in every parameter, with an empty string for those that they do not mean.
    if (value === "" && !EMPTY_IS_A_VALUE.includes(name)) continue;
    result[name] = coerce(value, node, `${prefix}${name}.`, tool);
  }
  return result;
}

/** Text to type or an option to choose may rightly be empty. */
const EMPTY_IS_A_VALUE = ["text", "value"];

/** Models often send `"5"`, `"true"` or JSON in a string. What cannot be converted is left for zod to refuse. */
function coerce(value: unknown, node: SchemaNode, prefix: string, tool: string): unknown {
  switch (node.type) {
    case "string":
      return typeof value === "number" || typeof value === "boolean" ? String(value) : value;
    case "number":
    case "integer":
      return typeof value === "string" && /^\s*-?(?:\d+(?:\.\d+)?|\.\d+)\s*$/.test(value)
        ? Number(value)
        : value;
    case "boolean":
      return typeof value === "string" && /^(?:true|false)$/i.test(value) ? /^t/i.test(value) : value;
    case "array": {
      const list = fromJson(value, node.items?.type === "object" ? /^\s*[[{]/ : /^\s*\[/);
      const items = Array.isArray(list) ? list : [list];
      return items.map((item) => (node.items ? coerce(item, node.items, prefix, tool) : item));
    }
    case "object": {
      const object = fromJson(value, /^\s*\{/);
      const isRecord = typeof object === "object" && object !== null && !Array.isArray(object);
      return isRecord ? coerceObject(object as Arguments, node, prefix, tool) : object;
    }
  }
}

function fromJson(value: unknown, opening: RegExp): unknown {
  if (typeof value !== "string" || !opening.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

function explain(issue: z.core.$ZodIssue, entry: CatalogEntry): string {
  const name = issue.path.join(".");
  const node = entry.input.properties[name];
  const choices = issue.code === "invalid_value" ? `one of ${issue.values.join(", ")}` : undefined;
  if (issue.input === undefined && issue.code !== "custom") {
    const meaning = choices ?? node?.description;
    return `${name} is required${meaning ? ` (${meaning})` : ""}.`;
  }
  const given = clip(JSON.stringify(issue.input) ?? "", 80);
  if (choices) return `${name} cannot be ${given}; use ${choices}.`;
  if (issue.code === "custom") return `${name} ${issue.message}.`.trim();
  return `${name} cannot be ${given}: ${issue.message.replace(/^[\w ]+: /, "")}.`;
}

function checkAction({ name: tool, actions, input }: CatalogEntry, action: string, args: Arguments): void {
  const usage = actions?.[action];
  if (!usage) return;
  const { required = [], optional = [] } = usage;
  for (const name of required) {
    if (args[name] === undefined) {
      throw new UsageFailure(`${tool} ${action} needs ${name} (${input.properties[name]?.description}).`);
    }
  }
  const taken = [...required, ...optional];
  for (const [name, value] of Object.entries(args)) {
    if (name === "action" || taken.includes(name) || asksNothing(value, input.properties[name])) continue;
    const takes = taken.length > 0 ? `It takes ${taken.join(", ")}.` : "It takes no other parameter.";
    throw new UsageFailure(`${tool} ${action} does not use ${name}. ${takes}`);
  }
}

function asksNothing(value: unknown, node: SchemaNode | undefined): boolean {
  return !value || value === node?.default || (Array.isArray(value) && value.length === 0);
}
