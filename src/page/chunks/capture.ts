import type { Box } from "../../protocol/page-engine.ts";
import { photograph as draw } from "../capture/photograph.ts";

/** A PNG in base64. The labels of an annotated screenshot are the only UI of ours that it shows. */
export async function photograph(clip: Box, scale: number): Promise<string> {
  const canvas = await draw(clip, scale, (ui) => ui.hasAttribute("data-labels"));
  return canvas.toDataURL("image/png").replace(/^[^,]*,/, "");
}
