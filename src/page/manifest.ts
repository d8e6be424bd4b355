import { DIAGNOSTIC_FUNCTIONS } from "./diagnostics/manifest.ts";
import type { LazyFunctions } from "./lazy-functions.ts";
import { UI_FUNCTIONS } from "./ui/manifest.ts";

export const LAZY_FUNCTIONS: readonly LazyFunctions[] = [DIAGNOSTIC_FUNCTIONS, ...UI_FUNCTIONS];
