import { actOn, clickAimed, type Outcome } from "../browser/acting/actions.ts";
import { withEffects } from "../browser/acting/effects.ts";
import { Objected } from "../browser/realm.ts";
import { quote } from "../browser/refs.ts";
import { Refusal, refusalFor } from "../browser/refusal.ts";
import { isDestructive } from "../browser/risk.ts";
import type { Scene } from "../browser/scene.ts";
import type { Observation } from "../browser/seeing/captures.ts";
import type { Sighting } from "../browser/seeing/freshness.ts";
import type { Target } from "../browser/surface.ts";
import { aim, withTarget } from "../browser/targets.ts";
import type { Point } from "../protocol/page-engine.ts";

/**
 * After a screenshot the browser takes a moment to route the pointer into a frame again. So a click is tried
 * a few times on one look, whose own screenshot would only start that moment anew.
 */
const RETRY = { attempts: 40, perLook: 4, pauseMs: 25 };

/** What the caller wants, which holds through all the calls of one click. */
export interface Wish {
  target: string;
  double: boolean;
  dryRun: boolean;
  verify: boolean;
  expectText?: string;
  minConfidence?: number;
}

type Used = (Observation | undefined)[];

export function requireAssertion({ target, expectText }: Wish, name?: string): void {
  const risky = [target, name].find((text) => isDestructive(text));
  if (risky === undefined || expectText) return;
  throw new Refusal(
    "COMPUTER_ASSERTION_REQUIRED",
    `${quote(risky)} looks destructive. Pass expect_text: what the page will show if the right thing was clicked.`,
  );
}

/** Two calls may race with one capture; only the first gets to click. */
function spend({ workspace, signal }: Scene, used: Used): void {
  signal.throwIfAborted();
  for (const observation of used)
    if (observation) workspace.observations.find(observation.capture.id).spent = true;
}

export async function clickControl(
  scene: Scene,
  wish: Wish,
  control: Target,
  used: Used,
): Promise<{ point: Point; outcome?: Outcome }> {
  const query = { ref: scene.workspace.refs.name(control) };
  if (wish.dryRun)
    return { point: (await withTarget(scene, query, (target, attempt) => aim(target, attempt, true))).point };
  let point = { x: 0, y: 0 };
  const outcome = await actOn(
    scene,
    query,
    wish.double ? "Double-clicked" : "Clicked",
    async (target, { attempt, begin, note }) => {
      const aimed = await aim(target, attempt, true);
      point = aimed.point;
      const ready = (): Promise<void> => {
        spend(scene, used.splice(0));
        return begin({ action: wish.double ? "dblclick" : "click" }, target);
      };
      note(await clickAimed(scene, aimed, wish.double ? "double" : "click", ready));
    },
  );
  return { point, outcome };
}

/** `look` makes the last checks, in the tab's turn, so that no other action comes between them and the click. */
export async function clickPoint(
  scene: Scene,
  wish: Wish,
  look: () => Promise<Sighting>,
  used: Used,
): Promise<Outcome | undefined> {
  if (wish.dryRun) return look().then(() => undefined);
  let summary = "";
  const effects = await withEffects(scene, async (begin) => {
    const ready = (): Promise<void> => {
      spend(scene, used.splice(0));
      return begin({ action: "mouse_click" });
    };
    let { hit } = await look();
    for (let attempt = 1; ; attempt++) {
      const place = `(${Math.round(hit.point.x)}, ${Math.round(hit.point.y)})`;
      try {
        const note = await clickAimed(scene, hit, wish.double ? "double" : "click", ready);
        summary = `${wish.double ? "Double-clicked" : "Clicked"} ${quote(wish.target)} at ${place}${note}`;
        return;
      } catch (error) {
        const isUnrouted = error instanceof Objected && error.objection.reason === "hidden";
        if (!isUnrouted || attempt === RETRY.attempts) throw refusalFor(error, hit, scene.workspace.refs);
        await Bun.sleep(RETRY.pauseMs);
        if (attempt % RETRY.perLook === 0) ({ hit } = await look());
      }
    }
  });
  return { summary, effects };
}
