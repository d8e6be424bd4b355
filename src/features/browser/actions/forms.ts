import { statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { z } from "zod";
import { Objected } from "../../../core/tabs/realm.ts";
import { Failure } from "../../../lib/failure.ts";
import { quote } from "../../../lib/text.ts";
import type { CdpRealm } from "../chromium/cdp-realm.ts";
import type { ManagedTab } from "../chromium/managed-tab.ts";
import type { TabContext } from "../context.ts";
import { stepReply } from "../steps/reply.ts";
import { actOn, clickAimed, type StepResult, stepTarget } from "../steps/take-step.ts";
import { aimClick, type TargetQuery } from "../targets.ts";
import { type Action, defineAction } from "./action.ts";
import { element } from "./parameters.ts";
import { selectAction } from "./select.ts";
import { TYPING_ACTIONS } from "./typing.ts";

const CHOOSER_MS = 2000;

export const FORM_ACTIONS: Action[] = [
  ...TYPING_ACTIONS,
  selectAction,
  defineAction({
    name: "check",
    summary: "Turn a checkbox, radio button or switch on",
    example: "agnt browser check e6",
    input: element,
    positional: ["ref"],
    needs: "tab",
    run: async (context, input) => stepReply(context, await setChecked(context, input, true)),
  }),
  defineAction({
    name: "uncheck",
    summary: "Turn a checkbox or switch off",
    example: "agnt browser uncheck e6",
    input: element,
    positional: ["ref"],
    needs: "tab",
    run: async (context, input) => stepReply(context, await setChecked(context, input, false)),
  }),
  defineAction({
    name: "upload",
    summary: "Give files to a file input, or to the button that opens one",
    example: "agnt browser upload e8 photo.png",
    input: { files: z.array(z.string()).min(1).max(100).describe("Paths of the files"), ...element },
    positional: ["ref", "files"],
    needs: "managed-tab",
    async run(context, input) {
      const files = input.files.map((file) => resolve(context.caller.cwd, file));
      return stepReply(context, await upload(context, input, files));
    },
  }),
];

export function setChecked(context: TabContext, query: TargetQuery, wanted: boolean): Promise<StepResult> {
  return actOn(context, query, wanted ? "Checked" : "Unchecked", async (target, { attempt, begin, note }) => {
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
    await clickAimed(context, await aimClick(context, target, attempt), "click", () =>
      begin({ kind: "check", target: stepTarget(target), checked: wanted }),
    );
    const after = await target.realm.call("describe", target.handle).catch(() => undefined);
    if (after && after.states.includes("checked") !== wanted)
      note(" (the click did not change it at once; see whether it has since)");
  });
}

function upload(context: TabContext<ManagedTab>, query: TargetQuery, files: string[]): Promise<StepResult> {
  const missing = files.find((path) => !statSync(path, { throwIfNoEntry: false }));
  if (missing) throw new Failure(`${missing} does not exist. Give the path of a file on this machine.`);
  const names = files.map((path) => quote(basename(path))).join(", ");
  return actOn(context, query, `Gave ${names} to`, async (target, { attempt, begin }) => {
    const realm = target.realm as CdpRealm;
    const { states } = await realm.call("describe", target.handle);
    const ready = (): Promise<void> => begin({ kind: "upload", target: stepTarget(target), files });
    if (states.includes("disabled")) throw new Objected({ reason: "disabled" }, realm);
    const input = states.includes("type=file")
      ? { objectId: await realm.objectOf(target.handle) }
      : await openChooser(context, realm, async () =>
          clickAimed(context, await aimClick(context, target, attempt), "click", ready),
        );
    const { node } = await context.tab.ask(realm.session.send("DOM.describeNode", input));
    if (files.length > 1 && !node.attributes?.includes("multiple")) {
      throw new Objected({ reason: "unfit", detail: "takes only one file" }, realm);
    }
    await ready();
    await context.tab.ask(realm.session.send("DOM.setFileInputFiles", { ...input, files }));
  });
}

/** The file input behind a button, which only the chooser that it opens can name. */
async function openChooser(
  { tab }: TabContext<ManagedTab>,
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
