import { CORE_PATH } from "../channel/assets.ts";
import { appOrigin } from "../headers.ts";
import type { Site, Visit } from "../site.ts";
import { relay } from "../traffic/relay.ts";
import { type Allowance, amendPolicies, isSandboxed, scriptNonce } from "./csp.ts";
import { isHtml, NOT_INJECTED } from "./eligibility.ts";
import { Injector } from "./injector.ts";

const POLICY_HEADERS = ["content-security-policy", "content-security-policy-report-only"];
/** Each describes bytes that are no longer the ones sent. */
const STALE_HEADERS = [
  "content-length",
  "content-encoding",
  "etag",
  "last-modified",
  "content-digest",
  "accept-ranges",
];
const DECOMPRESSION: Record<string, Bun.CompressionFormat> = {
  gzip: "gzip",
  "x-gzip": "gzip",
  deflate: "deflate",
  br: "brotli",
  zstd: "zstd",
};

type Body = ReadableStream<Uint8Array>;
type Init = { status: number; headers: Headers };

/** The core's tag. It holds no secret, so a cached page never has a dead one. */
export function scriptTag(site: Site, visit: Visit, nonce?: string): string {
  const target = Bun.escapeHTML(site.options.preserve_host ? site.target.origin : appOrigin(site, visit));
  return `<script src="${CORE_PATH}" data-target="${target}"${nonce ? ` nonce="${nonce}"` : ""}></script>`;
}

/** The answer to a navigation: with the script when it is a page, and untouched when it is anything else. */
export async function injectInto(site: Site, visit: Visit, body: Body, init: Init): Promise<Response> {
  const { status, headers } = init;
  const type = headers.get("content-type") ?? "";
  const isRedirect = status >= 300 && status < 400 && headers.has("location");
  const isDownload = /^\s*attachment/i.test(headers.get("content-disposition") ?? "");
  const isXhtml = /^application\/xhtml/i.test(type);
  if (status === 206 || isRedirect || isDownload || !(isHtml(type) || isXhtml))
    return new Response(body, init);

  const explain = (reason: string): void =>
    site.health.report(
      "warning",
      NOT_INJECTED,
      `${visit.path.split("?")[0]} reports no errors, because ${reason}.`,
    );
  const encodings = (headers.get("content-encoding") ?? "").toLowerCase().split(/[\s,]+/);
  const compressed = encodings.filter((encoding) => encoding && encoding !== "identity");
  const obstacle = isXhtml ? "it is XHTML; serve it as text/html" : obstacleIn(headers, compressed);
  if (obstacle) {
    explain(obstacle);
    return new Response(body, init);
  }

  if (site.measuring > 0) allowOwnFrames(headers);
  const allowance = allowScript(site, visit, headers);
  const injector = new Injector(
    {
      tag: scriptTag(site, visit, allowance.nonce),
      amendPolicy: (policy) => amendPolicies(policy, allowance),
      giveUp: () => explain("a tag in its head is over 256 KB long; move that data to a file"),
    },
    /charset="?([\w-]+)/i.exec(type)?.[1],
  );
  const length = compressed.length > 0 ? NaN : Number(headers.get("content-length") ?? NaN);
  for (const name of STALE_HEADERS) headers.delete(name);
  // Once the proxy is gone, a page from the cache would ask the app for a script that it does not have.
  if (!/no-store|no-cache/i.test(headers.get("cache-control") ?? ""))
    headers.set("cache-control", "no-cache");

  const reader = compressed.reduceRight(decompress, body).getReader();
  const { value = new Uint8Array() } = await reader.read();
  const first = injector.push(value);
  if (value.length === length) {
    await reader.read();
    const last = injector.end();
    return new Response(last.length > 0 ? Buffer.concat([first, last]) : first, init);
  }
  return new Response(
    relay(reader, { first, chunk: (chunk) => injector.push(chunk), end: () => injector.end() }),
    init,
  );
}

function obstacleIn(headers: Headers, encodings: string[]): string | undefined {
  const unknown = encodings.find((encoding) => !Object.hasOwn(DECOMPRESSION, encoding));
  if (unknown) return `it is encoded as ${unknown}; turn compression off in development`;
  const sandboxed = isSandboxed(headers.get("content-security-policy") ?? "");
  return sandboxed
    ? "its Content-Security-Policy sandboxes it; add allow-scripts and allow-same-origin"
    : undefined;
}

function decompress(body: Body, encoding: string): Body {
  return body.pipeThrough(new DecompressionStream(DECOMPRESSION[encoding] ?? "gzip") as never);
}

function allowScript(site: Site, visit: Visit, headers: Headers): Allowance {
  const nonce =
    POLICY_HEADERS.map((name) => scriptNonce(headers.get(name) ?? "")).find(Boolean) ?? crypto.randomUUID();
  const allowance = { origin: visit.origin, appOrigin: appOrigin(site, visit), nonce };
  for (const name of POLICY_HEADERS) {
    const header = headers.get(name);
    if (header) headers.set(name, amendPolicies(header, allowance));
  }
  return allowance;
}

/** Other origins stay locked out. */
function allowOwnFrames(headers: Headers): void {
  if (headers.has("x-frame-options")) headers.set("x-frame-options", "SAMEORIGIN");
  for (const name of POLICY_HEADERS) {
    const header = headers.get(name);
    if (header) headers.set(name, header.replace(/frame-ancestors(?: +'none')?/gi, "frame-ancestors 'self'"));
  }
}
