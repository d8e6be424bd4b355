import { toJson } from "../to-json.ts";

/** What `browser eval` answers with. Agents often pass a function, meaning its result. */
export async function resultOf(value: unknown): Promise<unknown> {
  const isThunk = typeof value === "function" && /^(?:async\s*)?(?:function\s*)?\(\s*\)/.test(String(value));
  return toJson(await (isThunk ? value() : value));
}
