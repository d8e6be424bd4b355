import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { catalogEntry, TOOL_NAMES } from "../protocol/catalog.ts";
import type { CatalogEntry, SchemaNode } from "../protocol/catalog-builder.ts";

const ANNOTATIONS: Record<CatalogEntry["effect"], Tool["annotations"]> = {
  "read-only": { readOnlyHint: true, destructiveHint: false },
  additive: { readOnlyHint: false, destructiveHint: false },
  destructive: { readOnlyHint: false, destructiveHint: true },
};

/** The answer to `tools/list`. */
export function listTools(structured: boolean): Tool[] {
  return TOOL_NAMES.map(catalogEntry).map(({ name, description, input, output, hints, unlisted, effect }) => {
    const listed = Object.entries(input.properties).filter(([parameter]) => !unlisted.includes(parameter));
    const properties = listed.map(([parameter, node]) => [parameter, terse(node, hints[parameter])]);
    return {
      name,
      description,
      inputSchema: { type: "object", properties: Object.fromEntries(properties), required: input.required },
      ...(structured && { outputSchema: { ...output, type: "object" } }),
      annotations: ANNOTATIONS[effect],
    };
  });
}

/** The help for people and the defaults stay out: the model gets only the hint. */
function terse({ type, enum: choices, items, properties, required }: SchemaNode, hint?: string): SchemaNode {
  const nested = properties && Object.entries(properties).map(([name, node]) => [name, terse(node)]);
  return {
    type,
    description: hint,
    enum: choices,
    items: items && terse(items),
    properties: nested && Object.fromEntries(nested),
    required,
  };
}
