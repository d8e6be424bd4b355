import { isTooling } from "../../core/timeline/kinds/network.ts";
import type { SpanData } from "../../core/timeline/kinds/runtime.ts";
import { maskUrl } from "../../core/timeline/masking.ts";
import { oneLine } from "../../lib/text.ts";
import type { Stretch } from "../../preload/protocol.ts";
import { chainsIn, extentOf, merged, type Suspect } from "./causes.ts";
import type { Places } from "./places.ts";
import { linesOf, serverSuspects } from "./server-suspects.ts";
import type { PageRequest } from "./trace.ts";

/** Shorter requests are no links of a chain, and are not looked up in the source. */
const MIN_MS = 25;
/** What a dev server compiles or serves unbundled. */
const DEV_MODULE =
  /\/@(?:vite|fs|id|react-refresh)|\/node_modules\/|\.(?:[jt]sx|ts|vue|svelte)(?:\?|$)|\/_next\/static\/(?:chunks|development)\/|\/_nuxt\//;

/** A request of the page's, with what a server told of it. */
export interface Exchange extends PageRequest {
  spans: SpanData[];
  trace?: string;
}

export function isData({ type, url }: PageRequest): boolean {
  return type === "Fetch" && !isTooling(url);
}

export function nameOf({ method, url }: PageRequest, origin: string): string {
  return oneLine(`${method} ${maskUrl(url.replace(origin, ""))}`, 70);
}

export function isDevelopment(requests: PageRequest[], scripts: Iterable<string>): boolean {
  const signs =
    /\/@vite\/client|\/_next\/static\/development\/|hmr-client|react-refresh|\.development\.js|\/_nuxt\/@/;
  return [...requests.map(({ url }) => url), ...scripts].some((url) => signs.test(url));
}

/** What the page was waiting for, the most telling first. */
export async function requestSuspects(
  all: Exchange[],
  stretches: Stretch[],
  places: Places,
  { origin, isDev }: { origin: string; isDev: boolean },
): Promise<Suspect[]> {
  const modules = all.filter(
    ({ type, url }) =>
      isDev && /Script|Stylesheet/.test(type) && (DEV_MODULE.test(url) || url.includes("/src/")),
  );
  const awaited = all.filter(
    (one) =>
      !modules.includes(one) &&
      (isData(one) ||
        one.type === "Document" ||
        one.type === "Script" ||
        one.blocksRendering ||
        one.isLargestPaint),
  );
  const callerOf = ({ callers }: PageRequest): Promise<string | undefined> => places.firstOf(callers);

  const chains = await Promise.all(
    chainsIn(awaited.filter((one) => isData(one) && one.end - one.start >= MIN_MS)).map(
      async (chain): Promise<Suspect> => {
        const names = oneLine(chain.map((one) => nameOf(one, origin)).join(", "), 160);
        return {
          kind: "chain",
          what: `the page makes ${chain.length} requests one after another: ${names}`,
          source: linesOf(await awaitingLines(chain, places)),
          claims: [extentOf(chain)],
        };
      },
    ),
  );
  const inServer = (one: Exchange): Suspect[] => serverSuspects(one.spans, stretches, one, one.trace);
  const files = awaited.filter((one) => !isData(one) && one.type !== "Document");
  const wholes = async (some: Exchange[]): Promise<Suspect[]> =>
    Promise.all(
      some.map(async (one): Promise<Suspect> => {
        const isFile = files.includes(one);
        const isSlow = one.end - one.start >= MIN_MS;
        const source = isSlow
          ? ((await callerOf(one)) ??
            (isFile ? await places.ofAttribute(spellingsOf(one.url, origin)) : undefined))
          : undefined;
        // A dev server takes its time over every page, outside the app's own code.
        const isFrameworks = isDev && one.type === "Document" && isSeen(one);
        return {
          kind: one.blocksRendering ? "blocking resource" : isFrameworks ? "library" : "request",
          what: describe(one, origin),
          source,
          claims: [one],
        };
      }),
    );
  const calls = awaited.filter((one) => !files.includes(one));
  const served = merged(calls.flatMap(inServer));
  return [
    ...served.filter(({ kind }) => kind === "repeated query"),
    ...chains,
    ...served.filter(({ kind }) => kind !== "repeated query"),
    ...merged(await wholes([...calls, ...files.filter(({ blocksRendering }) => blocksRendering)])),
    {
      kind: "development build",
      what: `the dev server serves ${modules.length} unbundled files`,
      claims: modules,
    },
    ...merged(await wholes(files.filter(({ blocksRendering }) => !blocksRendering))),
  ];
}

/** Where a helper makes all the requests, the lines that call it tell them apart. */
async function awaitingLines(chain: Exchange[], places: Places): Promise<(string | undefined)[]> {
  const stacks = await Promise.all(
    chain.map(async ({ callers }) =>
      (await Promise.all(callers.map((frame) => places.ofFrame(frame)))).filter(Boolean),
    ),
  );
  const depth =
    stacks[0]?.findIndex((source, at) => stacks.some((stack) => stack[at] && stack[at] !== source)) ?? -1;
  return stacks.map((stack) => stack[Math.max(0, depth)]);
}

function spellingsOf(url: string, origin: string): string[] {
  const path = url.replace(origin, "");
  return [...new Set([path, path.slice(1), `.${path}`, url])];
}

/** Whether agnt was inside the server that answered it. */
function isSeen({ spans }: Exchange): boolean {
  return spans.some(({ kind }) => kind === "request");
}

function describe(one: Exchange, origin: string): string {
  const name = nameOf(one, origin);
  const size =
    one.end - one.answered > one.answered - one.start ? ` (${Math.round(one.bytes / 1000)} KB)` : "";
  if (one.blocksRendering) return `rendering waits for the ${one.type.toLowerCase()} ${name.slice(4)}${size}`;
  if (one.isLargestPaint) return `the largest image, ${name.slice(4)}${size}, arrives late`;
  return `${name}${size} ${isSeen(one) ? "takes time outside the app's own functions and queries" : "is answered slowly"}`;
}
