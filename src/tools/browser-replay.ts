import { type Replayed, replaySteps } from "../browser/acting/replay.ts";
import { planSteps } from "../browser/acting/replay-plan.ts";
import type { Workspace } from "../browser/workspace.ts";
import { formatEntries } from "../errors/format.ts";
import { Failure } from "../protocol/failure.ts";
import { oneLine, plural } from "../protocol/text.ts";
import { type BrowserReply, sceneOf } from "./browser-replies.ts";
import type { ToolContext } from "./tool.ts";

export async function replay(
  workspace: Workspace,
  input: { error_id: string; timeout?: number },
  context: ToolContext,
): Promise<BrowserReply> {
  const recalled = await workspace.errors.recall(workspace.project, input.error_id);
  if (!/^(?:http|file)/.test(recalled.url)) {
    throw new Failure(
      `The error ${input.error_id} did not happen on a page, so there is nothing to replay. Check it with get_errors.`,
    );
  }
  const steps = planSteps(recalled.steps);
  const pool = await context.services.browsers();
  const replayed = await pool.withScratchPage(
    context.caller,
    (tab) => replaySteps(sceneOf(context, workspace, tab, input.timeout), recalled, steps),
    { recorded: true },
  );
  const { verdict, taken, errors } = replayed;
  const labels = steps.map(({ label }) => label);
  const message = headline(
    replayed,
    [`open ${oneLine(recalled.url, 200)}`, ...labels.slice(0, taken)].join(", "),
  );
  return {
    text: [message, errors.length > 0 && formatEntries(errors)].filter(Boolean).join("\n"),
    data: {
      verdict,
      message,
      url: recalled.url,
      steps: labels,
      steps_taken: taken,
      errors: errors.map((entry) => ({ ...entry })),
    },
  };
}

function headline({ verdict, reason, errors }: Replayed, done: string): string {
  if (verdict === "still_fails") return `It still fails, after: ${done}.`;
  if (verdict === "incomplete") return `No verdict: ${reason?.replace(/\.$/, "")}.`;
  const others = errors.length > 0 ? ` But the steps gave ${plural(errors.length, "other error")}:` : "";
  return `It was not reproduced, after: ${done}.${others}`;
}
