import { boxOutOf } from "../browser/realm.ts";
import { Refusal } from "../browser/refusal.ts";
import type { Scene } from "../browser/scene.ts";
import type { Observation } from "../browser/seeing/captures.ts";
import { type Sighting, sight } from "../browser/seeing/freshness.ts";
import { readOutline } from "../browser/seeing/outline.ts";
import type { Target } from "../browser/surface.ts";
import { aim, withTarget } from "../browser/targets.ts";
import type { Box, Size } from "../protocol/page-engine.ts";
import { centreOf, holds } from "./geometry.ts";
import { boxesAgree, clearMatches, snapTo } from "./policy.ts";

/** Finding the ref, where there is one: a click by ref is always preferred. */

const MAX_CONTROLS = 3000;
const MAX_LISTED = 8;

type Control = Target & { box: Box };

async function controlsOf({ tab }: Scene, fold: boolean): Promise<Control[]> {
  const { nodes } = await readOutline(await tab.top(), {
    interactive: true,
    boxes: true,
    fold,
    limit: MAX_CONTROLS,
  });
  return nodes.flatMap(({ handle, box, ...node }) =>
    node.control && handle && box ? { ...node, handle, box } : [],
  );
}

/** The control that the description clearly is, unless it lies under a drawing, which is then what the user sees. */
export async function controlNamed(
  scene: Scene,
  target: string,
  area?: (viewport: Size) => Box,
): Promise<Target | undefined> {
  const within = area?.((await (await scene.tab.top()).call("state")).viewport);
  const controls = (await controlsOf(scene, false)).filter(
    ({ box }) => !within || holds(within, centreOf(box)),
  );
  const matches = clearMatches(target, controls);
  if (matches.length > 1) {
    const lines = matches.slice(0, MAX_LISTED).map((match) => scene.workspace.refs.line(match));
    throw new Refusal(
      "COMPUTER_TARGET_AMBIGUOUS",
      [`${matches.length} elements fit. Choose one with browser click:`, ...lines].join("\n"),
    );
  }
  const [only] = matches;
  if (!only?.states.includes("covered")) return only;
  const over = await sight(scene, centreOf(only.box)).catch(() => undefined);
  return over?.hit.role === "canvas" ? undefined : only;
}

/** The control that a located box is. A drawing is never traded for a control beside it. */
export async function controlNear(
  scene: Scene,
  since: Observation,
  { control, drawn }: Sighting,
  box: Box,
  target: string,
): Promise<Target | undefined> {
  if (control) return boxesAgree(control.box, box) ? control : undefined;
  if (drawn) return undefined;
  const near = snapTo(box, target, await controlsOf(scene, true));
  const there = near && (await sight(scene, centreOf(near.box), since)).control;
  return there?.handle === near?.handle && there?.realm === near?.realm ? near : undefined;
}

export function revealedBox(scene: Scene, control: Target): Promise<Box> {
  return withTarget(scene, { ref: scene.workspace.refs.name(control) }, async (target, attempt) => {
    await aim(target, attempt, true);
    const box = await target.realm.call("reveal", target.handle);
    return boxOutOf(await target.realm.placement(), box);
  });
}
