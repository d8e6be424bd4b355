import { pageHost } from "../host.ts";

export type Kit = typeof import("../chunks/indicator.ts")["kit"];

/** The UI's shared state lives in the indicator's chunk. A bundle that imported it would get a copy of its own. */
export async function loadKit(): Promise<Kit> {
  return (await pageHost().load<{ kit: Kit }>("indicator")).kit;
}
