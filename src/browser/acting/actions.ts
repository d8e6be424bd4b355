import { Failure } from "../../protocol/failure.ts";
import type { ScrollRequest, Verdict } from "../../protocol/page-engine.ts";
import { isSecretName } from "../../protocol/secrets.ts";
import { Objected } from "../realm.ts";
import { quote } from "../refs.ts";
import { Refusal, refusalFor } from "../refusal.ts";
import type { Scene } from "../scene.ts";
import { poll } from "../seeing/waiting.ts";
import type { Aimed, ClickKind, Target } from "../surface.ts";
import { aim, findAll, namesTarget, type TargetQuery, withTarget } from "../targets.ts";
import { type Begin, type Effects, withEffects } from "./effects.ts";

/** The actions that work in any tab. */

const CLOSE_MS = 600;

export interface Outcome {
  /** What was done, in a line. */
  summary: string;
  ref?: string;
  effects: Effects;
}

/** Runs `work` on a target. `verb` opens the summary, to which `work` may add through `note`. */
export async function actOn(
  scene: Scene,
  query: TargetQuery,
  verb: string,
  work: (target: Target, step: { attempt: number; begin: Begin; note(text: string): void }) => Promise<void>,
): Promise<Outcome> {
  const { refs } = scene.workspace;
  let [summary, ref] = ["", ""];
  const note = (text: string): void => {
    summary += text;
  };
  const effects = await withEffects(scene, (begin) =>
    withTarget(scene, query, (target, attempt) => {
      [summary, ref] = [`${verb} ${refs.label(target)}`, refs.name(target)];
      return work(target, { attempt, begin, note });
    }),
  );
  return { summary, ref, effects };
}

/** Objects, so that the action is tried again, only where the page has seen nothing of the input. */
export function acceptVerdict({ outcome, objection }: Verdict, target: Target, { workspace }: Scene): string {
  if (outcome === "blocked") throw new Objected(objection ?? { reason: "covered" }, target.realm);
  if (objection) throw refusalFor(new Objected(objection, target.realm), target, workspace.refs);
  if (outcome === "unseen") {
    const reason = `the input did not reach ${workspace.refs.label(target)}; a frame may have moved over it. Take a snapshot.`;
    throw new Refusal("COMPUTER_TARGET_COVERED", reason);
  }
  return outcome === "missed"
    ? ": it got the press but no click, having moved or been covered before the release"
    : "";
}

export async function clickAimed(
  scene: Scene,
  aimed: Aimed,
  kind: ClickKind,
  ready: () => Promise<void>,
): Promise<string> {
  return acceptVerdict(await scene.tab.click(aimed, kind, ready), aimed, scene);
}

export function click(scene: Scene, query: TargetQuery, kind: ClickKind): Promise<Outcome> {
  const verb = { click: "Clicked", double: "Double-clicked", right: "Right-clicked" }[kind];
  const action = { click: "click", double: "dblclick", right: "contextmenu" }[kind];
  return actOn(scene, query, verb, async (target, { attempt, begin, note }) => {
    note(await clickAimed(scene, await aim(target, attempt, true), kind, () => begin({ action }, target)));
  });
}

export function type(scene: Scene, query: TargetQuery, text: string, submit: boolean): Promise<Outcome> {
  return actOn(scene, query, "Typed into", async (target, { attempt, begin, note }) => {
    await aim(target, attempt, true, false);
    const masked =
      target.states.includes("type=password") ||
      target.states.includes("filled") ||
      isSecretName(target.name);
    await begin(
      { action: "type", ...(masked ? { masked } : { value: text }), key: submit ? "Enter" : undefined },
      target,
    );
    if (submit) note(" and pressed Enter");
    acceptVerdict(await scene.tab.type(target, text, submit), target, scene);
  });
}

export function setChecked(scene: Scene, query: TargetQuery, wanted: boolean): Promise<Outcome> {
  const action = wanted ? "check" : "uncheck";
  return actOn(scene, query, wanted ? "Checked" : "Unchecked", async (target, { attempt, begin, note }) => {
    const { role, states } = await target.realm.call("describe", target.handle);
    if (
      !/checkbox|radio|switch/.test(role) ||
      (!wanted && /radio/.test(role) && states.includes("checked"))
    ) {
      const detail = /radio/.test(role)
        ? "is a radio button; check another of its group"
        : "cannot be checked; use click";
      throw new Objected({ reason: "unfit", detail }, target.realm);
    }
    if (states.includes("checked") === wanted && !states.includes("mixed")) return note(" (it already was)");
    await clickAimed(scene, await aim(target, attempt, true), "click", () => begin({ action }, target));
    const after = await target.realm.call("describe", target.handle).catch(() => undefined);
    if (after && after.states.includes("checked") !== wanted)
      note(" (the click did not change it at once; see whether it has since)");
  });
}

export function select(scene: Scene, query: TargetQuery, value: string): Promise<Outcome> {
  return actOn(scene, query, `Selected ${quote(value)} in`, async (target, { attempt, begin }) => {
    const aimed = await aim(target, attempt, true);
    await begin({ action: "select", value }, target);
    if (await target.realm.call("choose", target.handle, value)) return;
    if (!/^(?:combobox|listbox|button|clickable|textbox)$/.test(target.role)) {
      throw new Objected({ reason: "unfit", detail: "has no options; use click" }, target.realm);
    }
    // A custom select is worked as a person would: opened, and its option clicked.
    const { states } = await target.realm.call("describe", target.handle);
    const noMore = async (): Promise<void> => {};
    if (target.role !== "listbox" && !states.includes("expanded"))
      await clickAimed(scene, aimed, "click", noMore);
    await withTarget(scene, { role: "option", name: value }, async (option, tries) =>
      clickAimed(scene, await aim(option, tries, true), "click", noMore),
    ).catch(async (error) => {
      if (!(error instanceof Refusal && error.code === "COMPUTER_TARGET_NOT_FOUND")) throw error;
      const { matches } = await findAll(scene, { role: "option" });
      const options =
        matches.map((option) => scene.workspace.refs.label(option)).join(", ") || "none; take a snapshot";
      throw new Failure(
        `${scene.workspace.refs.label(target)} is open, but has no option ${quote(value)}. It shows ${options}.`,
      );
    });
    // Until its list has gone, an unseen backdrop may cover the page.
    const isClosed = async (): Promise<boolean> =>
      (await findAll(scene, { role: "option", name: value, visible: true })).count === 0;
    if (target.role !== "listbox") await poll(scene, CLOSE_MS, isClosed);
  });
}

export async function scroll(scene: Scene, query: TargetQuery, request: ScrollRequest): Promise<Outcome> {
  const sideways = request.direction === "left" || request.direction === "right";
  const scrollIn = async (realm: Target["realm"], wanted: ScrollRequest): Promise<string> => {
    const { position, max } = await realm.call("scroll", wanted);
    return sideways ? `, now at x=${position.x} of ${max.x}` : `, now at y=${position.y} of ${max.y}`;
  };
  if (namesTarget(query)) {
    return actOn(
      scene,
      query,
      request.direction ? "Scrolled" : "Scrolled to",
      async (target, { begin, note }) => {
        await begin({ action: "scroll" }, target);
        note(await scrollIn(target.realm, { ...request, handle: target.handle }));
      },
    );
  }
  let summary = "Scrolled the page";
  const effects = await withEffects(scene, async (begin) => {
    await begin({ action: "scroll" });
    summary += await scrollIn(await scene.tab.top(), { ...request, direction: request.direction ?? "down" });
  });
  return { summary, effects };
}
