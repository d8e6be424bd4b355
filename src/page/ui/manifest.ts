import type { LazyFunctions } from "../lazy-functions.ts";

export const UI_FUNCTIONS: readonly LazyFunctions[] = [];
