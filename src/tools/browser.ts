import { resolve } from "node:path";
import { click, type Outcome, scroll, select, setChecked, type } from "../browser/acting/actions.ts";
import { answerDialog, drag, hover, press, upload } from "../browser/acting/managed-actions.ts";
import { mouseClick } from "../browser/acting/mouse-click.ts";
import { ManagedTab } from "../browser/chromium/tab.ts";
import { Refusal } from "../browser/refusal.ts";
import type { Scene } from "../browser/scene.ts";
import type { Workspace } from "../browser/workspace.ts";
import { Failure, UsageFailure } from "../protocol/failure.ts";
import { maskUrl } from "../protocol/secrets.ts";
import type { InputOf } from "../protocol/tool.ts";
import type { browserTool } from "../protocol/tools/browser.ts";
import * as observe from "./browser-observe.ts";
import { replay } from "./browser-replay.ts";
import {
  type BrowserReply,
  checkExpectation,
  effectsData,
  outcomeText,
  refused,
  sceneOf,
} from "./browser-replies.ts";
import { destination, go, listTabs, resize, status } from "./browser-tabs.ts";
import { wait } from "./browser-wait.ts";
import type { Handler, ToolContext } from "./tool.ts";

type Input = InputOf<typeof browserTool>;

const EVAL_MS = 25_000;

export const handle: Handler<typeof browserTool> = async (input, context) => {
  const workspace = (await context.services.browsers()).workspace(context.project);
  return onBrowser(workspace, input, context).catch((error) => {
    if (error instanceof Refusal) return refused(error);
    throw error;
  });
};

async function onBrowser(workspace: Workspace, input: Input, context: ToolContext): Promise<BrowserReply> {
  const { env } = context.caller;
  const sceneIn = async (id: string | undefined): Promise<Scene> =>
    sceneOf(context, workspace, await workspace.tab(env, id), input.timeout);
  switch (input.action) {
    case "start":
      return status(await workspace.start(env, input.headed));
    case "status":
      return status(workspace.running);
    case "stop":
      return {
        data: { running: false },
        text: (await workspace.stop("graceful")) ? "Stopped the browser." : "The browser was not running.",
      };
    case "replay":
      return replay(workspace, input, context);
    case "tabs":
      return listTabs(workspace.running);
    case "tab_switch":
    case "tab_close": {
      const { tab } = managed(await sceneIn(input.tab), input.action);
      await (input.action === "tab_switch"
        ? workspace.running?.switchTo(tab)
        : workspace.running?.closeTab(tab));
      return listTabs(workspace.running);
    }
    case "new_tab": {
      const url =
        (input.url ?? input.proxy_id) && destination(input, workspace.running?.current?.url, context);
      const scene = sceneOf(context, workspace, await (await workspace.start(env)).newTab(), input.timeout);
      const { effects } = await go(
        scene,
        { action: "navigate", url: url ?? "about:blank" },
        input.wait_until,
      );
      return report(scene, { summary: `Opened tab ${scene.tab.id}`, effects }, context);
    }
    case "navigate": {
      const named = input.tab === undefined ? undefined : managed(await sceneIn(input.tab), "navigate").tab;
      const url = destination(input, (named ?? workspace.running?.current)?.url, context);
      const scene = sceneOf(context, workspace, named ?? (await workspace.openTab(env)), input.timeout);
      return report(scene, await go(scene, { action: "navigate", url }, input.wait_until), context);
    }
    default: {
      // A ref from the user's tab can mean no other, whereas the managed browser's current tab may have changed.
      const home = workspace.refs.find(input.ref ?? "")?.realm.tabId;
      return onPage(
        await sceneIn(input.tab ?? (home?.startsWith("page-") ? home : undefined)),
        input,
        context,
      );
    }
  }
}

type PageInput = Exclude<
  Input,
  {
    action:
      | "start"
      | "replay"
      | "status"
      | "stop"
      | "tabs"
      | "tab_switch"
      | "tab_close"
      | "new_tab"
      | "navigate";
  }
>;

async function onPage(scene: Scene, input: PageInput, context: ToolContext): Promise<BrowserReply> {
  switch (input.action) {
    case "snapshot":
      return observe.snapshot(scene, input);
    case "text":
      return observe.text(scene, input);
    case "screenshot":
      return observe.screenshot(scene, input, context);
    case "observe_bundle":
      return observe.observeBundle(scene, input, context);
    case "observe_actions":
      return observe.observeActions(scene, input);
    case "resize":
      return resize(managed(scene, "resize"), input);
    case "wait":
      return wait(scene, input);
    case "eval": {
      const result = (await scene.tab.evaluate(input.code, scene.allow(EVAL_MS))) ?? null;
      return { data: { result }, text: JSON.stringify(result) };
    }
    default: {
      const outcome = await act(scene, input, context);
      const reply = report(scene, outcome, context);
      const failure = await checkExpectation(scene, outcome, input.expect_text);
      return failure ? { ...refused(failure), data: { ...reply.data, ...refused(failure).data } } : reply;
    }
  }
}

type ActInput = Exclude<
  PageInput,
  { action: "snapshot" | "text" | "screenshot" | `observe_${string}` | "resize" | "wait" | "eval" }
>;

function act(scene: Scene, input: ActInput, { caller }: ToolContext): Promise<Outcome> {
  const own = (): Scene<ManagedTab> => managed(scene, input.action);
  switch (input.action) {
    case "click":
      if (input.double && input.right)
        throw new UsageFailure("browser click takes double or right, not both.");
      return click(scene, input, input.double ? "double" : input.right ? "right" : "click");
    case "type":
      return type(scene, input, input.text, input.submit);
    case "select":
      return select(scene, input, input.value);
    case "check":
    case "uncheck":
      return setChecked(scene, input, input.action === "check");
    case "scroll":
      return scroll(scene, input, { direction: input.direction, amount: input.amount });
    case "press":
      return press(own(), input, input.key);
    case "hover":
      return hover(own(), input);
    case "drag":
      return drag(own(), input, input.to_ref);
    case "upload":
      return upload(
        own(),
        input,
        input.files.map((file) => resolve(caller.cwd, file)),
      );
    case "mouse_click":
      return mouseClick(own(), { x: input.x, y: input.y }, input.double, input.capture_id);
    case "dialog":
      return answerDialog(own(), input.accept, input.text);
    case "back":
    case "forward":
    case "reload":
      return go(own(), { action: input.action }, input.wait_until);
  }
}

function managed(scene: Scene, action: string): Scene<ManagedTab> {
  if (scene.tab instanceof ManagedTab) return { ...scene, tab: scene.tab };
  throw new Failure(
    `${action} needs the managed browser, and ${scene.tab.id} is the user's own tab. Leave tab out, or use eval.`,
  );
}

function report({ tab }: Scene, outcome: Outcome, { services, project }: ToolContext): BrowserReply {
  const { summary, ref, effects } = outcome;
  const where = { url: effects.page?.url ?? maskUrl(tab.url), title: effects.page?.title, targetId: tab.id };
  const data = {
    status: "ok",
    message: summary,
    ref,
    ...where,
    synthetic: tab.synthetic,
    effects: effectsData(effects),
  } as const;
  const text = outcomeText(outcome, tab) || `Page: ${where.url}`;
  // Source maps are fetched only from a proxy's target.
  const needsProxy =
    effects.errors.some(({ location }) => location?.mapped === false) &&
    services.proxies.list(project).length === 0;
  return {
    data,
    text: needsProxy ? `${text}\nFor source lines, start a proxy in front of the dev server.` : text,
  };
}
