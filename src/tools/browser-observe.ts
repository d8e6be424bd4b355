import { boxOutOf } from "../browser/realm.ts";
import { formatNode, quote } from "../browser/refs.ts";
import type { Scene } from "../browser/scene.ts";
import {
  type CaptureRequest,
  type Observation,
  takeCapture,
  visiblePart,
} from "../browser/seeing/captures.ts";
import { readOutline } from "../browser/seeing/outline.ts";
import { rank } from "../browser/seeing/rank.ts";
import { type Snapshot, takeSnapshot } from "../browser/seeing/snapshot.ts";
import { pageText } from "../browser/seeing/waiting.ts";
import { namesTarget, withTarget } from "../browser/targets.ts";
import { UsageFailure } from "../protocol/failure.ts";
import type { Box } from "../protocol/page-engine.ts";
import { maskUrl } from "../protocol/secrets.ts";
import { oneLine } from "../protocol/text.ts";
import { formatTime } from "../protocol/time.ts";
import type { InputOf } from "../protocol/tool.ts";
import type { browserTool } from "../protocol/tools/browser.ts";
import { type BrowserReply, imageOf } from "./browser-replies.ts";
import type { ToolContext } from "./tool.ts";

/** The actions that only look. */

type Input<Action> = Extract<InputOf<typeof browserTool>, { action: Action }>;

/** Model APIs refuse a larger image once a conversation holds many. */
const MAX_IMAGE_SIDE = 1999;
const MAX_RANKED = 3000;
const TEXT_CHARS = { bundle: 2000, text: 100_000 };

export async function snapshot(scene: Scene, input: Input<"snapshot">): Promise<BrowserReply> {
  const taken = await takeSnapshot(scene, { ...input, maxNodes: input.max_nodes });
  const where = { url: maskUrl(scene.tab.url), targetId: scene.tab.id };
  return {
    text: taken.text,
    data: { ...where, snapshot: taken.text, refs: refsOf(taken), omitted: taken.omitted },
  };
}

export async function text(scene: Scene, input: Input<"text">): Promise<BrowserReply> {
  const limit = input.max_text_chars ?? TEXT_CHARS.text;
  const found = namesTarget(input)
    ? await withTarget(scene, input, ({ realm, handle }) => realm.call("text", handle, limit + 1))
    : await pageText(scene, limit + 1);
  const data = { text: found.slice(0, limit), truncated: found.length > limit };
  return {
    data,
    text: data.truncated
      ? `${data.text}\n… cut; raise max_text_chars for more.`
      : data.text || "It shows no text.",
  };
}

export async function screenshot(
  scene: Scene,
  input: Input<"screenshot">,
  context: ToolContext,
): Promise<BrowserReply> {
  const { clip, full_page } = input;
  if ([clip, full_page, namesTarget(input)].filter(Boolean).length > 1) {
    throw new UsageFailure("browser screenshot takes only one of full_page, clip and an element.");
  }
  const observation = await scene.tab.turns.take(async () => {
    const element = namesTarget(input) ? await revealed(scene, input) : undefined;
    const area: CaptureRequest["clip"] = ({ viewport, scroll, content }) => {
      const page = {
        x: -scroll.x || 0,
        y: -scroll.y || 0,
        width: Math.max(content.width, viewport.width),
        height: Math.max(content.height, viewport.height),
      };
      return full_page ? page : (element ?? visiblePart(clip ?? { x: 0, y: 0, ...viewport }, viewport));
    };
    const labels = input.annotate ? await labelsOf(scene, full_page) : undefined;
    return takeCapture(scene, { clip: area, labels, maxSide: maxSideFor(context) });
  });
  const { capture, reference } = observation;
  const original_path = reference.path === capture.path || input.annotate ? undefined : reference.path;
  const lines = [
    describeCapture(observation),
    original_path && `At full size: ${original_path}`,
    scene.tab.synthetic && "Redrawn from the DOM of the user's tab.",
  ];
  return {
    data: { ...capture, original_path },
    text: lines.filter(Boolean).join("\n"),
    images: await imageOf(capture, context),
  };
}

export async function observeBundle(
  scene: Scene,
  input: Input<"observe_bundle">,
  context: ToolContext,
): Promise<BrowserReply> {
  const { taken, observation, textSummary, state } = await scene.tab.turns.take(async () => ({
    taken: await takeSnapshot(scene, { maxNodes: input.max_nodes, boxes: input.boxes }),
    observation: input.screenshot ? await takeCapture(scene, { maxSide: maxSideFor(context) }) : undefined,
    textSummary: await pageText(scene, input.max_text_chars ?? TEXT_CHARS.bundle),
    state: await (await scene.tab.top()).call("state"),
  }));
  const refs = refsOf(taken);
  const basis = {
    url: maskUrl(state.url),
    targetId: scene.tab.id,
    viewport: state.viewport,
    dpr: state.dpr,
    capturedAt: formatTime(Date.now()),
  };
  const observationId = observation?.capture.id ?? `o${crypto.randomUUID().slice(0, 8)}`;
  const stats = {
    refCount: refs.length,
    boxCount: refs.filter(({ box }) => box).length,
    textChars: textSummary.length,
    hasScreenshot: input.screenshot,
  };
  const boxes = refs.flatMap(({ ref, box }) =>
    box ? `${ref} ${Object.values(box).map(Math.round).join(",")}` : [],
  );
  const lines = [
    `Observation ${observationId} of ${oneLine(basis.url, 300)} ${quote(state.title)}`,
    observation && describeCapture(observation),
    taken.text,
    boxes.length > 0 && `Boxes (x,y,width,height): ${boxes.join("; ")}`,
    textSummary && `Text: ${quote(textSummary, Infinity)}`,
  ];
  return {
    data: {
      schemaVersion: "observation-bundle-v1",
      observationId,
      ...basis,
      title: state.title,
      refs,
      screenshot: observation?.capture.path ?? null,
      textSummary,
      basis,
      stats,
    },
    text: lines.filter(Boolean).join("\n"),
    images: observation && (await imageOf(observation.capture, context)),
  };
}

export async function observeActions(
  scene: Scene,
  { instruction, top_n, include_disabled }: Input<"observe_actions">,
): Promise<BrowserReply> {
  const { nodes } = await readOutline(await scene.tab.top(), { clues: true, fold: false, limit: MAX_RANKED });
  const usable = nodes.flatMap(({ handle, ...node }) =>
    handle && (include_disabled || !node.states.includes("disabled")) ? { ...node, handle } : [],
  );
  const ranked = rank(instruction, usable).slice(0, top_n);
  const candidates = ranked.map(({ node, args, ...candidate }) => {
    const ref = scene.workspace.refs.name(node);
    return { ref, role: node.role, name: node.name, row: node.row, ...candidate, args: { ref, ...args } };
  });
  const lines = candidates.map(({ confidence, method, ref, riskFlags }, at) => {
    const node = ranked[at]?.node as (typeof usable)[number];
    return `${confidence.toFixed(2)} ${method} ${ref} ${formatNode(node)}${riskFlags.length > 0 ? ` [${riskFlags.join(", ")}]` : ""}`;
  });
  return {
    data: { snapshotId: `s${crypto.randomUUID().slice(0, 8)}`, instruction, candidates },
    text: lines.join("\n") || "Nothing on the page fits that instruction. Take a snapshot.",
  };
}

function refsOf({ nodes }: Snapshot): NonNullable<BrowserReply["data"]["refs"]> {
  return nodes.flatMap(({ ref, role, name, depth, value, states, box }) =>
    ref ? { ref, role, name, depth, value, states, box } : [],
  );
}

function describeCapture({ capture: { id, path, width, height, clip } }: Observation): string {
  return `${path}\nCapture ${id}: ${width}×${height} pixels, showing ${clip.width}×${clip.height} CSS pixels from (${clip.x}, ${clip.y})`;
}

function maxSideFor({ caller }: ToolContext): number | undefined {
  return caller.face === "mcp" ? MAX_IMAGE_SIDE : undefined;
}

function revealed(scene: Scene, input: Input<"screenshot">): Promise<Box> {
  return withTarget(scene, input, async ({ realm, handle }) => {
    const local = await realm.call("reveal", handle);
    await realm.call("rest");
    const { x, y, width, height } = boxOutOf(await realm.placement(), local);
    return {
      x: Math.floor(x),
      y: Math.floor(y),
      width: Math.ceil(x + width) - Math.floor(x),
      height: Math.ceil(y + height) - Math.floor(y),
    };
  });
}

async function labelsOf(scene: Scene, wholePage: boolean): Promise<CaptureRequest["labels"]> {
  const { nodes } = await takeSnapshot(scene, { interactive: true, boxes: true });
  return nodes.flatMap(({ ref, box, control, states, inView }) =>
    ref && box && control && (inView || wholePage) && !states.includes("covered") ? { text: ref, box } : [],
  );
}
