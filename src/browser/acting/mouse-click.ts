import type { Point } from "../../protocol/page-engine.ts";
import type { ManagedTab } from "../chromium/tab.ts";
import { formatNode } from "../refs.ts";
import { Refusal } from "../refusal.ts";
import type { Scene } from "../scene.ts";
import { checkFreshness, sight } from "../seeing/freshness.ts";
import type { Outcome } from "./actions.ts";
import { withEffects } from "./effects.ts";

/** The side of the square around the point that must still look as it did in the capture. */
const COMPARED_SIDE = 24;

/** Clicks whatever is at `point`, and says what that was. */
export async function mouseClick(
  scene: Scene<ManagedTab>,
  point: Point,
  double: boolean,
  captureId?: string,
): Promise<Outcome> {
  const { tab, workspace } = scene;
  const { x, y } = point;
  let found: { summary: string; ref?: string } = { summary: "" };
  const effects = await withEffects(scene, async (begin) => {
    const observation = captureId === undefined ? undefined : workspace.observations.find(captureId);
    const { viewport } = await (await tab.top()).call("state");
    for (const area of [{ x: 0, y: 0, ...viewport }, ...(observation ? [observation.capture.clip] : [])]) {
      if (x >= area.x && y >= area.y && x < area.x + area.width && y < area.y + area.height) continue;
      const bounds = `x ${area.x}–${area.x + area.width}, y ${area.y}–${area.y + area.height}`;
      throw new Refusal(
        "COMPUTER_OUT_OF_BOUNDS",
        `(${x}, ${y}) is outside ${bounds}. Give CSS pixels of the viewport.`,
      );
    }
    const around = {
      x: x - COMPARED_SIDE / 2,
      y: y - COMPARED_SIDE / 2,
      width: COMPARED_SIDE,
      height: COMPARED_SIDE,
    };
    const { hit, control } = await (observation
      ? checkFreshness(scene, observation, around, point)
      : sight(scene, point));
    const ref = control && workspace.refs.name(control);
    const what = control
      ? `${workspace.refs.label(control)}; click ${ref} would have been checked`
      : formatNode(hit);
    found = { ref, summary: `Unverified click at (${x}, ${y}) hit ${what}` };
    await tab.input.move(point);
    await begin({ action: control ? (double ? "dblclick" : "click") : "mouse_click" }, control);
    if (observation) observation.spent = true;
    await tab.input.clickAt(point, double ? "double" : "click");
  });
  return { ...found, effects };
}
