import { join } from "node:path";
import { decodePng } from "../baselines/pixels.ts";
import { type Baseline, BaselineStore } from "../baselines/store.ts";
import { Failure, messageOf } from "../protocol/failure.ts";
import { formatTime } from "../protocol/time.ts";
import type { InputOf, OutputOf } from "../protocol/tool.ts";
import type { snapshotTool } from "../protocol/tools/snapshot.ts";
import { compare } from "./snapshot-compare.ts";
import { wantedPages, withShot } from "./snapshot-pages.ts";
import type { Handler, ToolContext } from "./tool.ts";

type Output = OutputOf<typeof snapshotTool>;

export const handle: Handler<typeof snapshotTool> = async (input, context) => {
  const store = new BaselineStore(join(context.services.paths.home, "baselines"));
  switch (input.action) {
    case "baseline":
      return { data: { success: true, ...describe(store, await takeBaseline(store, input, context)) } };
    case "compare":
      return compare(store, input, context);
    case "get":
      return { data: describe(store, store.read(input.name)) };
    case "delete":
      store.remove(input.name);
      return { data: { success: true, name: input.name } };
    case "list": {
      const baselines = store.names().map((name) => headline(store, name));
      return { data: { count: baselines.length, baselines } };
    }
  }
};

async function takeBaseline(
  store: BaselineStore,
  input: InputOf<typeof snapshotTool> & { action: "baseline" },
  context: ToolContext,
): Promise<Baseline> {
  const { name, mask = [], diff_threshold = 0.01 } = input;
  const { project } = context;
  store.folderOf(name);
  const owner = store.ownerOf(name);
  if (owner && owner !== project)
    throw new Failure(`The baseline "${name}" belongs to ${owner}. Choose another name, or delete it first.`);
  const timestamp = formatTime(Date.now());
  const pages = [];
  for (const page of wantedPages(input, context)) {
    const { png, masked } = await withShot(page, mask, context, async (shot) => shot);
    if (page.screenshot_data) await decodePng(png, `The screenshot_data of ${page.url}`);
    pages.push({ url: page.url, viewport: page.viewport, timestamp, proxy_id: page.proxy?.id, masked, png });
  }
  const [git_commit, git_branch] = await Promise.all([
    git(project, "HEAD"),
    git(project, "--abbrev-ref", "HEAD"),
  ]);
  return store.save({
    name,
    timestamp,
    git_commit,
    git_branch,
    project,
    pages,
    config: { diff_threshold, mask },
  });
}

async function git(cwd: string, ...revision: string[]): Promise<string> {
  const { exitCode, stdout } = await Bun.$`git rev-parse ${revision}`.cwd(cwd).quiet().nothrow();
  return exitCode === 0 ? stdout.toString().trim() : "";
}

function describe(store: BaselineStore, baseline: Baseline): Output {
  const { name, timestamp, git_commit, git_branch, config } = baseline;
  const pages = baseline.pages.map((page) => ({
    url: page.url,
    viewport: page.viewport,
    screenshot: store.pathOf(name, page),
  }));
  return { name, path: store.folderOf(name), timestamp, git_commit, git_branch, config, pages };
}

/** One baseline that cannot be read does not hide the others. */
function headline(store: BaselineStore, name: string): { name: string } & Record<string, unknown> {
  try {
    const { timestamp, git_branch, pages, project } = store.read(name);
    return { name, timestamp, git_branch, page_count: pages.length, project_path: project };
  } catch (error) {
    return { name, error: messageOf(error) };
  }
}
