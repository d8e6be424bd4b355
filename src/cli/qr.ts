import { renderUnicodeCompact } from "uqr";
import { print } from "./output.ts";

/** Prints a URL for a phone's camera. */
export async function printQrCode(url: string): Promise<void> {
  await print(`\n${renderUnicodeCompact(url, { border: 2 })}`);
}
