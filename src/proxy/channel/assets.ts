import { bundleChunks, bundlePage } from "../../platform/bundle-page.ts" with { type: "macro" };
import { shortHash } from "../../platform/paths.ts";

const CORE: string = bundlePage("core/index.ts", "iife");
const CHUNKS: Record<string, string> = bundleChunks();

/** Changes with the code, so that browsers can keep every script for good. */
export const ASSET_VERSION: string = shortHash(CORE + Object.values(CHUNKS).map(shortHash));
export const CORE_PATH = `/__devtool_/${ASSET_VERSION}/core.js`;

/** Tells DevTools to pass over the core, so that a `console.error` still shows the app's own line. */
function ignoredByDevTools(script: string): string {
  const mappings = script.split("\n").fill("AAAA").join(";");
  const map = JSON.stringify({ version: 3, sources: ["agnt"], names: [], mappings, ignoreList: [0] });
  return `${script}//# sourceMappingURL=data:application/json;base64,${btoa(map)}`;
}

export function assetNamed(name: string): string | undefined {
  if (name === "core") return ignoredByDevTools(CORE);
  return Object.hasOwn(CHUNKS, name) ? CHUNKS[name] : undefined;
}
