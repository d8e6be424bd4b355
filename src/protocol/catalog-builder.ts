import { z } from "zod";
import type { ToolDefinition, Usage } from "./tool.ts";
import { loadDefinitions } from "./tools/index.ts";

export interface SchemaNode {
  type: "string" | "number" | "integer" | "boolean" | "array" | "object";
  description?: string;
  enum?: string[];
  default?: unknown;
  items?: SchemaNode;
  properties?: Record<string, SchemaNode>;
  required?: string[];
}

export interface ObjectSchema extends SchemaNode {
  type: "object";
  properties: Record<string, SchemaNode>;
}

/** A tool's definition as plain data. */
export interface CatalogEntry extends Omit<ToolDefinition, "input" | "output" | "hints" | "unlisted"> {
  input: ObjectSchema;
  output: Record<string, unknown>;
  hints: Partial<Record<string, string>>;
  unlisted: readonly string[];
  actions?: Record<string, Usage>;
}

/** Only the keywords that every MCP client and model accepts. Bounds are checked when the call arrives. */
function portable(node: SchemaNode): SchemaNode {
  const { type, description, items, properties, required } = node;
  return {
    type,
    description,
    enum: node.enum,
    default: node.default,
    items: items && portable(items),
    properties:
      properties &&
      Object.fromEntries(Object.entries(properties).map(([key, value]) => [key, portable(value)])),
    required,
  };
}

export function describeTool(tool: ToolDefinition): CatalogEntry {
  const { $schema: _, ...output } = z.toJSONSchema(tool.output, { io: "input" });
  const input = portable(z.toJSONSchema(tool.input, { io: "input" }) as SchemaNode) as ObjectSchema;
  return { ...tool, input, output, hints: tool.hints ?? {}, unlisted: tool.unlisted ?? [] };
}

/** Each tool's entry as JSON, so that a command parses only the one it needs. */
export async function buildCatalog(): Promise<Record<string, string>> {
  const tools = await loadDefinitions();
  return Object.fromEntries(tools.map((tool) => [tool.name, JSON.stringify(describeTool(tool))]));
}
