import { oneLine } from "../../lib/text.ts";
import { merged, type Suspect } from "./causes.ts";
import type { Places } from "./places.ts";
import type { CallNode, PageTrace, Span } from "./trace.ts";

/** What the page's main thread did. */

const AGNT = /\/__devtool_|^agnt:|^pptr:/;
/** Code that a production build leaves out. */
const DEV_ONLY =
  /\/@(?:vite|react-refresh)|next-devtools|dev-overlay|hmr-client|react-refresh|[./-]development\.js/;
const DEV_FUNCTION = /^(?:exports\.)?jsxDEV|InDEV$|^(?:log|validate|warn)[A-Z]|^react_stack_bottom_frame$/;
const VUE_TEMPLATE = "_sfc_render";

type Owner = Omit<Suspect, "claims">;

export async function pageSuspects({ samples, rendering }: PageTrace, places: Places): Promise<Suspect[]> {
  const owners = new Map<CallNode, Owner>();
  for (const { node } of samples) if (!owners.has(node)) owners.set(node, await ownerOf(node, places));
  const ran = samples.map((sample) => ({ ...sample, owner: owners.get(sample.node) as Owner }));
  // Garbage is collected for whatever was running.
  for (const [at, one] of ran.entries())
    if (one.node.frame.functionName === "(garbage collector)") one.owner = ran[at - 1]?.owner ?? one.owner;

  const forced = new Map<string, Span[]>();
  for (const layout of rendering) {
    const isAgnts = AGNT.test(layout.callers[0]?.url ?? "") || layout.callers[0]?.url === "";
    const source = layout.isLayout && !isAgnts ? await places.firstOf(layout.callers) : undefined;
    if (source)
      forced
        .set(source, forced.get(source) ?? [])
        .get(source)
        ?.push(layout);
  }
  const layouts = [...forced].map(([source, claims]): Suspect => {
    // Each is a recalculation of styles and then a layout.
    const count = Math.ceil(claims.length / 2);
    return {
      kind: "forced layout",
      what: `a script forces ${count === 1 ? "a layout" : `about ${count} layouts`} by measuring after a change`,
      source,
      claims,
    };
  });
  const functions = merged(ran.map(({ owner, start, end }) => ({ ...owner, claims: [{ start, end }] })));
  return [
    ...layouts,
    ...functions,
    { kind: "rendering", what: "the browser parses, lays out and paints", claims: rendering },
  ];
}

/** A library's time counts for the function of the app's that called it. */
async function ownerOf(leaf: CallNode, places: Places): Promise<Owner> {
  const stack: CallNode["frame"][] = [];
  for (let node: CallNode | undefined = leaf; node; node = node.parent) stack.push(node.frame);
  const top = stack.find(({ url, lineNumber }) => url || lineNumber >= 0);
  // The engine that drives the page has no address.
  if (top && (AGNT.test(top.url) || !stack.some(({ url }) => url))) return { kind: "agnt", what: "agnt" };
  const sources = await Promise.all(stack.map((frame) => places.ofFrame(frame)));
  const own = stack.flatMap((frame, at) =>
    sources[at] ? { name: frame.functionName, source: sources[at], at } : [],
  );
  const [inner] = own;
  const isDevOnly = ({ url, functionName }: CallNode["frame"]): boolean =>
    DEV_ONLY.test(url) || DEV_FUNCTION.test(functionName);
  if (stack.slice(0, inner?.at).some(isDevOnly))
    return { kind: "development build", what: "the framework's development build" };
  // A callback of `map` or `sort` counts for the function that it is written in.
  const [named = inner, caller] = own.filter(({ name }) => name);
  if (named && inner) {
    const isCallback = named !== inner && named.source.split(":")[0] === inner.source.split(":")[0];
    const shown = isCallback || named === inner ? named : inner;
    const by = shown === named ? caller : named;
    const called =
      by && by.source !== shown.source
        ? `, called by ${by.name === VUE_TEMPLATE ? "a template" : oneLine(by.name, 60)} at ${by.source}`
        : "";
    return {
      kind: "page function",
      what: `the page runs ${labelOf(shown.name)}${called}`,
      source: shown.source,
    };
  }
  if (!top) return { kind: "rendering", what: "the browser parses, lays out and paints" };
  return {
    kind: "library",
    what: `the page runs ${oneLine(URL.parse(top.url)?.pathname.split("/").at(-1) || "a library", 60)}`,
  };
}

function labelOf(name: string): string {
  if (name === VUE_TEMPLATE) return "a component's template";
  return name ? `${oneLine(name, 60)}()` : "a script";
}
