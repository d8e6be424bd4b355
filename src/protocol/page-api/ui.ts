import type { PageFunctionGroup } from "./entry.ts";

export const UI_API: readonly PageFunctionGroup[] = [];
