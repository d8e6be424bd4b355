import { quote } from "../browser/refs.ts";
import { Refusal } from "../browser/refusal.ts";
import type { Scene } from "../browser/scene.ts";
import { UsageFailure } from "../protocol/failure.ts";
import type { InputOf, OutputOf } from "../protocol/tool.ts";
import type { visionClickTool } from "../protocol/tools/vision-click.ts";
import { VisionClick, type VisionRequest, type VisionResult } from "../vision/flow.ts";
import { regionBox } from "../vision/geometry.ts";
import { providerFor } from "../vision/providers/index.ts";
import { checkExpectation, effectsData, imageOf, outcomeText, refused, sceneOf } from "./browser-replies.ts";
import type { Handler, Reply, ToolContext } from "./tool.ts";

type Input = InputOf<typeof visionClickTool>;
type VisionReply = Reply<OutputOf<typeof visionClickTool>>;

const PROVIDER_MS = 120_000;

export const handle: Handler<typeof visionClickTool> = async (input, context) => {
  const workspace = (await context.services.browsers()).workspace(context.project);
  const request = toRequest(input);
  const scene = sceneOf(context, workspace, await workspace.tab(context.caller.env, undefined));
  const { env, cwd } = context.caller;
  const timeLeftMs = (): number => scene.allow(input.timeout ?? PROVIDER_MS);
  const locate = providerFor(input.provider, {
    env: { ...Bun.env, ...env },
    cwd,
    signal: context.signal,
    timeLeftMs,
  });
  const click = new VisionClick(scene, { ...request, locate });
  const reply = await click.run().then(
    (result) => present(result, input.target, scene, context),
    (error) => (error instanceof Refusal ? refused(error) : Promise.reject(error)),
  );
  return { ...reply, data: { ...click.progress, ...reply.data } };
};

function toRequest(input: Input): VisionRequest {
  const { target, bbox, confidence, reason, clip, region, capture_id } = input;
  const misuse =
    (bbox && !capture_id && "A bbox needs the capture_id of the image that it was read from.") ||
    (!bbox && confidence && "confidence goes with a bbox.") ||
    (clip && region && "Pass clip or region, not both.");
  if (misuse) throw new UsageFailure(`vision_click: ${misuse}`);
  if (capture_id && !bbox && (clip || region))
    throw new UsageFailure("vision_click: clip and region make a new capture, so leave capture_id out.");
  const {
    double,
    dry_run: dryRun,
    verify_before_click: verify,
    expect_text: expectText,
    min_confidence: minConfidence,
  } = input;
  return {
    wish: { target, double, dryRun, verify, expectText, minConfidence },
    captureId: capture_id,
    match: bbox && { bbox, confidence, reason },
    area: clip ? () => clip : region && ((viewport) => regionBox(region, viewport)),
  };
}

async function present(
  result: VisionResult,
  target: string,
  scene: Scene,
  context: ToolContext,
): Promise<VisionReply> {
  if (result.status !== "done") {
    const message = askToLook(result, target, scene, context);
    return {
      text: message,
      data: { status: result.status, message },
      images: await imageOf(result.capture, context),
    };
  }
  const { method, ref, point, outcome, wish } = result;
  if (!outcome) {
    const message = `Dry run: every check passed, and ${ref ?? "the point"} at (${Math.round(point.x)}, ${Math.round(point.y)}) would be clicked.`;
    return { text: message, data: { status: "dry_run", message, method, ref, point } };
  }
  const data = {
    status: "clicked",
    message: outcome.summary,
    method,
    ref,
    point,
    effects: effectsData(outcome.effects),
  } as const;
  const failure = await checkExpectation(scene, outcome, wish.expectText);
  return failure
    ? { ...refused(failure), data: { ...data, ...refused(failure).data } }
    : { data, text: outcomeText(outcome, scene.tab) };
}

/** The default provider is the agent itself, which has not read the docs. */
function askToLook(
  { status, capture, under }: Exclude<VisionResult, { status: "done" }>,
  target: string,
  { workspace }: Scene,
  { caller }: ToolContext,
): string {
  const { id, width, height, path } = capture;
  const image = `this ${width}×${height} image`;
  const next =
    caller.face === "mcp"
      ? `call vision_click again with the same target, capture_id "${id}", bbox {x, y, width, height} and confidence (0 to 1)`
      : `run the command again with --capture-id ${id} --bbox <x> <y> <width> <height> --confidence <0 to 1>`;
  return [
    status === "capture"
      ? `Nothing is clicked yet. Find ${quote(target)} in ${image}: ${path}`
      : `Nothing is clicked yet. To verify, find ${quote(target)} again in ${image}, a magnified crop: ${path}`,
    under && `The point is on ${workspace.refs.label(under)}.`,
    `Then ${next}. Draw the bbox tightly, in this image's pixels${status === "verify" ? "; that call clicks" : ""}.`,
    "If it is not there, or is there twice, do not guess: scroll, or start again with a clip.",
  ]
    .filter(Boolean)
    .join("\n");
}
