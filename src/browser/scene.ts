import type { Surface } from "./surface.ts";
import type { Workspace } from "./workspace.ts";

/** Where and under which limits one call works. */
export interface Scene<Tab extends Surface = Surface> {
  workspace: Workspace;
  tab: Tab;
  signal: AbortSignal;
  /** How long to wait for something: the call's `timeout`, else `usual`, and never past the caller's patience. */
  allow(usual: number): number;
}
