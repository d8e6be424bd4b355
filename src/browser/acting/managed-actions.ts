import { statSync } from "node:fs";
import { basename } from "node:path";
import { Failure } from "../../protocol/failure.ts";
import type { Point } from "../../protocol/page-engine.ts";
import type { CdpRealm } from "../chromium/cdp-realm.ts";
import { parseChord } from "../chromium/keys.ts";
import type { ManagedTab } from "../chromium/tab.ts";
import { Objected, outOf } from "../realm.ts";
import { quote } from "../refs.ts";
import type { Scene } from "../scene.ts";
import type { Target } from "../surface.ts";
import { aim, namesTarget, type TargetQuery, withTarget } from "../targets.ts";
import { acceptVerdict, actOn, clickAimed, type Outcome } from "./actions.ts";
import { withEffects } from "./effects.ts";

/** The actions that need the browser's own input, and so the managed browser. */

type ManagedScene = Scene<ManagedTab>;

const CHOOSER_MS = 2000;

export function hover(scene: ManagedScene, query: TargetQuery): Promise<Outcome> {
  return actOn(scene, query, "Hovering over", async (target, { attempt, begin }) => {
    const { point } = await aim(target, attempt, false);
    await begin({ action: "hover" }, target);
    await scene.tab.input.move(point);
  });
}

export async function press(scene: ManagedScene, query: TargetQuery, key: string): Promise<Outcome> {
  const chord = parseChord(key);
  const { input } = scene.tab;
  // A single character may be part of a password.
  const action = { action: "press", ...(key.length === 1 ? { masked: true } : { key }) };
  if (namesTarget(query)) {
    return actOn(scene, query, `Pressed ${key} on`, async (target, { attempt, begin }) => {
      await aim(target, attempt, true);
      await begin(action, target);
      await target.realm.call("focus", target.handle);
      acceptVerdict(await input.press(chord, target), target, scene);
    });
  }
  const focused = async (): Promise<Target | undefined> => {
    const realm = await scene.tab.top();
    const described = await realm.call("focused");
    return described && { ...described, realm };
  };
  const effects = await withEffects(scene, async (begin) => {
    await begin(action, await focused());
    await input.press(chord);
  });
  const now = chord.at(-1) === "Tab" ? await focused().catch(() => undefined) : undefined;
  return {
    summary: `Pressed ${key}${now ? `; the focus is on ${scene.workspace.refs.label(now)}` : ""}`,
    effects,
  };
}

export async function drag(scene: ManagedScene, query: TargetQuery, toRef: string): Promise<Outcome> {
  const zone = await withTarget(scene, { ref: toRef }, (target, attempt) => aim(target, attempt, false));
  const centreOfZone = async (): Promise<Point> => {
    const { x, y, width, height } = await zone.realm.call("reveal", zone.handle);
    return outOf(await zone.realm.placement(), { x: x + width / 2, y: y + height / 2 });
  };
  return actOn(scene, query, "Dragged", async (target, { attempt, begin, note }) => {
    const source = await aim(target, attempt, true);
    // Once the drag has begun it must not begin again, so the zone's objections end the call.
    const destination = (): Promise<Point> => withTarget(scene, { ref: toRef }, centreOfZone);
    note(` to ${scene.workspace.refs.label(zone)}`);
    acceptVerdict(
      await scene.tab.input.drag(source, () => begin({ action: "drag" }, target), destination),
      target,
      scene,
    );
  });
}

export function upload(scene: ManagedScene, query: TargetQuery, files: string[]): Promise<Outcome> {
  const missing = files.find((path) => !statSync(path, { throwIfNoEntry: false }));
  if (missing) throw new Failure(`${missing} does not exist. Give the path of a file on this machine.`);
  const names = files.map((path) => quote(basename(path))).join(", ");
  return actOn(scene, query, `Gave ${names} to`, async (target, { attempt, begin }) => {
    const realm = target.realm as CdpRealm;
    const { states } = await realm.call("describe", target.handle);
    const ready = (): Promise<void> => begin({ action: "upload" }, target);
    if (states.includes("disabled")) throw new Objected({ reason: "disabled" }, realm);
    const input = states.includes("type=file")
      ? { objectId: await realm.objectOf(target.handle) }
      : await openChooser(scene, realm, async () =>
          clickAimed(scene, await aim(target, attempt, true), "click", ready),
        );
    const { node } = await scene.tab.ask(realm.session.send("DOM.describeNode", input));
    if (files.length > 1 && !node.attributes?.includes("multiple")) {
      throw new Objected({ reason: "unfit", detail: "takes only one file" }, realm);
    }
    await ready();
    await scene.tab.ask(realm.session.send("DOM.setFileInputFiles", { ...input, files }));
  });
}

/** The file input behind a button, which only the chooser that it opens can name. */
async function openChooser(
  { tab }: ManagedScene,
  realm: CdpRealm,
  click: () => Promise<unknown>,
): Promise<{ backendNodeId: number }> {
  const { session } = realm;
  let backendNodeId: number | undefined;
  const opened = (event: { backendNodeId?: number }): void => {
    backendNodeId = event.backendNodeId;
    tab.state.changed();
  };
  session.on("Page.fileChooserOpened", opened);
  try {
    await tab.ask(session.send("Page.setInterceptFileChooserDialog", { enabled: true }));
    await click();
    await tab.state.until(() => backendNodeId, CHOOSER_MS);
  } finally {
    session.off("Page.fileChooserOpened", opened);
    session.send("Page.setInterceptFileChooserDialog", { enabled: false }).catch(() => {});
  }
  if (backendNodeId) return { backendNodeId };
  throw new Objected({ reason: "unfit", detail: "was clicked, but opened no file chooser" }, realm);
}

export async function answerDialog(
  scene: ManagedScene,
  accept: boolean,
  text: string | undefined,
): Promise<Outcome> {
  const { state, session } = scene.tab;
  const { dialog } = state;
  if (!dialog)
    throw new Failure(
      `No dialog is open in ${scene.tab.id}. For one that the page draws itself, use snapshot and click.`,
    );
  if (text && dialog.type !== "prompt")
    throw new Failure(`The open dialog is of the kind ${dialog.type}, which takes no text.`);
  const effects = await withEffects(scene, async (begin) => {
    await begin({ action: "dialog" });
    await session.send("Page.handleJavaScriptDialog", { accept, promptText: text ?? dialog.defaultPrompt });
    await state.until(() => state.dialog !== dialog, CHOOSER_MS);
  });
  return { summary: `${accept ? "Accepted" : "Dismissed"} the ${dialog.type} dialog`, effects };
}
