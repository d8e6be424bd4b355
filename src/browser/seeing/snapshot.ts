import { plural } from "../../protocol/text.ts";
import { formatNode, quote, type Refs } from "../refs.ts";
import type { Scene } from "../scene.ts";
import { namesTarget, type TargetQuery, withTarget } from "../targets.ts";
import { inViewFirst, type PageNode, type PageOutline, readOutline } from "./outline.ts";
import { estimateTokens } from "./tokens.ts";

const TOKEN_BUDGET = 3700;
/** More lines than these never fit the budget. */
const MAX_LINES_IN_BUDGET = 400;
const REF_TOKENS = 4;

export interface SnapshotRequest extends TargetQuery {
  interactive?: boolean;
  find?: string;
  /** Replaces the token budget. */
  maxNodes?: number;
  boxes?: boolean;
}

export interface Snapshot {
  text: string;
  nodes: (PageNode & { ref?: string })[];
  omitted: PageOutline["omitted"];
}

export async function takeSnapshot(scene: Scene, request: SnapshotRequest): Promise<Snapshot> {
  const { interactive, find, maxNodes, boxes } = request;
  const wanted = {
    interactive,
    find,
    boxes,
    limit: maxNodes ?? MAX_LINES_IN_BUDGET,
    fold: !find && !maxNodes,
  };
  const outline = namesTarget(request)
    ? await withTarget(scene, request, ({ realm, handle }) => readOutline(realm, { ...wanted, root: handle }))
    : await readOutline(await scene.tab.top(), wanted);

  const all = interactive
    ? flatten(outline.nodes)
    : outline.nodes.map((node) => ({ ...node, row: undefined }));
  let [tokens, count] = [0, 0];
  const kept = inViewFirst(find && !interactive ? withRowsOfLoneMatches(outline.nodes) : all, (node) => {
    tokens += estimateTokens(`\n${formatNode(node)}`) + (node.handle ? REF_TOKENS : 0);
    return maxNodes ? ++count <= maxNodes : tokens <= TOKEN_BUDGET;
  });
  const nodes = kept.map((node) => ({ ...node, ref: refOf(node, scene.workspace.refs) }));
  const omitted = { rows: outline.omitted.rows, nodes: outline.omitted.nodes + all.length - kept.length };
  const lines = nodes.map(
    (node) => `${"  ".repeat(node.depth)}${node.ref ? `${node.ref} ` : ""}${formatNode(node)}`,
  );
  if (lines.length === 0) lines.push(find ? `Nothing shows ${quote(find)}.` : "The page shows nothing.");
  return { text: [...lines, ...footer(omitted)].join("\n"), nodes, omitted };
}

function refOf({ handle, ...node }: PageNode, refs: Refs): string | undefined {
  return handle === undefined ? undefined : refs.name({ ...node, handle });
}

/** Without the lines between them, controls are indented only by frame or dialog, and lookalikes name their rows. */
function flatten(nodes: PageNode[]): PageNode[] {
  const counts = Map.groupBy(nodes, ({ role, name }) => `${role} ${name}`);
  const open: number[] = [];
  return nodes.map((node) => {
    while ((open.at(-1) ?? -1) >= node.depth) open.pop();
    const isUnique = node.name !== "" && counts.get(`${node.role} ${node.name}`)?.length === 1;
    const flat = { ...node, depth: open.length, row: isUnique ? undefined : node.row };
    if (!node.control && node.role !== "canvas") open.push(node.depth);
    return flat;
  });
}

function withRowsOfLoneMatches(nodes: PageNode[]): PageNode[] {
  return nodes.map((node) => (node.depth === 0 ? node : { ...node, row: undefined }));
}

function footer({ rows, nodes }: PageOutline["omitted"]): string[] {
  const counts = [rows > 0 && plural(rows, "row"), nodes > 0 && plural(nodes, "node")].filter(Boolean);
  if (counts.length === 0) return [];
  return [
    `… left out: ${counts.join(" and ")}. Reach them with find "text", a ref or selector as the root, max_nodes, or scroll.`,
  ];
}
