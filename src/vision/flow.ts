import type { Outcome } from "../browser/acting/actions.ts";
import { Refusal } from "../browser/refusal.ts";
import { isDestructive } from "../browser/risk.ts";
import type { Scene } from "../browser/scene.ts";
import { type Observation, takeCapture, visiblePart } from "../browser/seeing/captures.ts";
import { checkBasis, checkFreshness, type Sighting } from "../browser/seeing/freshness.ts";
import type { Target } from "../browser/surface.ts";
import type { Box, Point, Size } from "../protocol/page-engine.ts";
import type { Capture, VisionCandidate } from "../protocol/tools/observations.ts";
import { clickControl, clickPoint, requireAssertion, type Wish } from "./clicks.ts";
import { controlNamed, controlNear, revealedBox } from "./controls.ts";
import { centreOf, cropAround, holds, MAGNIFICATION, scaleFor, toViewport } from "./geometry.ts";
import { boxesAgree, chooseMatch, type Match, MIN_CONFIDENCE, saysMore } from "./policy.ts";
import type { Locate } from "./providers/provider.ts";

export interface VisionRequest {
  wish: Wish;
  captureId?: string;
  /** Where the caller found the target in that capture. */
  match?: Match;
  area?(viewport: Size): Box;
  /** Absent where the caller locates. */
  locate?: Locate;
}

/** What is known so far, which a refusal reports too. */
export interface Progress {
  capture?: Capture;
  candidate?: VisionCandidate;
}

export type VisionResult =
  | { status: "capture" | "verify"; capture: Capture; under?: Target }
  | {
      status: "done";
      wish: Wish;
      method: "ref" | "coordinate";
      ref?: string;
      point: Point;
      outcome?: Outcome;
    };

/** What a capture was taken for. A crop also knows what it is to verify. */
interface Purpose {
  wish: Wish;
  verifies?: { box: Box; control?: Target; first?: Observation };
}

const purposes = new WeakMap<Observation, Purpose>();

/** One call of `vision_click`: it goes on until it has clicked, refused, or needs the caller to look. */
export class VisionClick {
  readonly progress: Progress = {};
  #wish: Wish;

  constructor(
    private readonly scene: Scene,
    private readonly request: VisionRequest,
  ) {
    this.#wish = request.wish;
  }

  async run(): Promise<VisionResult> {
    const { captureId, match, area } = this.request;
    if (captureId !== undefined) {
      const observation = this.scene.workspace.observations.find(captureId);
      // What was asked for on the first call holds to the last, so that a dry run stays one.
      const given = Object.entries(this.#wish).filter(([, value]) => value !== undefined && value !== false);
      this.#wish = { ...this.#wish, ...purposes.get(observation)?.wish, ...Object.fromEntries(given) };
      requireAssertion(this.#wish, purposes.get(observation)?.wish.target);
      await checkBasis(this.scene, observation);
      return this.#look(observation, match);
    }
    requireAssertion(this.#wish);
    const control = await controlNamed(this.scene, this.#wish.target, area);
    if (control) return this.#wish.verify ? this.#verifyControl(control) : this.#clickControl(control);
    const observation = await takeCapture(this.scene, {
      clip: area && (({ viewport }) => visiblePart(area(viewport), viewport)),
      scale: (clip, { dpr }) => scaleFor(clip, dpr),
    });
    purposes.set(observation, { wish: this.#wish });
    return this.#look(observation);
  }

  async #look(observation: Observation, given?: Match, under?: Target): Promise<VisionResult> {
    const { capture } = observation;
    const verifies = purposes.get(observation)?.verifies;
    this.progress.capture = capture;
    const matches = given ? [given] : await this.request.locate?.(capture, this.#wish.target);
    if (!matches) return { status: verifies ? "verify" : "capture", capture, under };
    if (verifies && matches.length === 0)
      throw new Refusal(
        "COMPUTER_VERIFY_FAILED",
        "The target was not found again in the magnified crop. Start again.",
      );
    const {
      bbox,
      confidence,
      reason = "",
    } = chooseMatch(matches, capture, this.#wish.minConfidence ?? MIN_CONFIDENCE);
    const riskFlags = isDestructive(this.#wish.target) ? ["destructive"] : [];
    this.progress.candidate = {
      schemaVersion: "vision-candidate-v1",
      kind: "vision_bbox",
      bbox,
      point: centreOf(bbox),
      confidence,
      reason,
      riskFlags,
    };
    const box = toViewport(capture, bbox);
    if (!holds({ x: 0, y: 0, ...capture.viewport }, centreOf(box))) {
      throw new Refusal(
        "COMPUTER_OUT_OF_BOUNDS",
        "The target lies outside the viewport. Scroll to it, and start again.",
      );
    }
    return verifies ? this.#conclude(observation, box, verifies) : this.#reconcile(observation, box);
  }

  async #reconcile(observation: Observation, box: Box): Promise<VisionResult> {
    const { target, verify } = this.#wish;
    const sighting = await checkFreshness(this.scene, observation, box, centreOf(box));
    const control = await controlNear(this.scene, observation, sighting, box, target);
    requireAssertion(this.#wish, (control ?? sighting.control)?.name);
    if (control && !verify && !saysMore(control.name, target))
      return this.#clickControl(control, observation);
    if (!control) this.#refuseVeil(sighting);
    return this.#verify({ box, control, first: observation }, control ?? sighting.control);
  }

  async #verifyControl(control: Target): Promise<VisionResult> {
    return this.#verify({ box: await revealedBox(this.scene, control), control }, control);
  }

  async #verify(verifies: NonNullable<Purpose["verifies"]>, under?: Target): Promise<VisionResult> {
    const crop = await takeCapture(this.scene, {
      clip: ({ viewport }) => cropAround(verifies.box, viewport),
      scale: (clip) => scaleFor(clip, MAGNIFICATION),
    });
    purposes.set(crop, { wish: this.#wish, verifies });
    return this.#look(crop, undefined, under);
  }

  async #conclude(
    crop: Observation,
    box: Box,
    { box: first, control, first: origin }: NonNullable<Purpose["verifies"]>,
  ): Promise<VisionResult> {
    const agrees = origin ? boxesAgree(first, box) : holds(first, centreOf(box));
    if (!agrees || !holds(crop.capture.clip, centreOf(first))) {
      throw new Refusal(
        "COMPUTER_VERIFY_FAILED",
        "The crop shows the target somewhere else than the first picture did. Start again.",
      );
    }
    if (origin) this.scene.workspace.observations.find(origin.capture.id);
    const point = centreOf(box);
    const look = async (): Promise<Sighting> => {
      const sighting = await checkFreshness(this.scene, crop, box, point);
      requireAssertion(this.#wish, sighting.control?.name);
      if (!control) this.#refuseVeil(sighting);
      return sighting;
    };
    if (control) return look().then(() => this.#clickControl(control, crop, origin));
    const outcome = await clickPoint(this.scene, this.#wish, look, [crop, origin]);
    return { status: "done", wish: this.#wish, method: "coordinate", point, outcome };
  }

  async #clickControl(control: Target, ...used: (Observation | undefined)[]): Promise<VisionResult> {
    requireAssertion(this.#wish, control.name);
    const clicked = await clickControl(this.scene, this.#wish, control, used);
    return {
      status: "done",
      wish: this.#wish,
      method: "ref",
      ref: this.scene.workspace.refs.name(control),
      ...clicked,
    };
  }

  #refuseVeil({ veil }: Sighting): void {
    if (!veil) return;
    throw new Refusal(
      "COMPUTER_TARGET_COVERED",
      `The target is covered by ${this.scene.workspace.refs.line(veil, false)}. Deal with that first.`,
    );
  }
}
