import { browserHeaders, upstreamHeaders } from "./headers.ts";
import { isRefusal } from "./health.ts";
import { injectInto, scriptTag } from "./inject/document.ts";
import { isHtml, isNavigation, noteServiceWorker } from "./inject/eligibility.ts";
import { waitingPage } from "./own-pages.ts";
import type { Site, Visit } from "./site.ts";
import { Exchange } from "./traffic/exchange.ts";
import { relay } from "./traffic/relay.ts";

/** Bodies up to this size are read whole, which is fastest and keeps their Content-Length. */
const SMALL_BODY_BYTES = 64 * 1024;
/** A dev server that is restarting is usually back within this. */
const REDIAL = { attempts: 6, pauseMs: 100 };

type Body = Uint8Array | ReadableStream<Uint8Array> | undefined;

/** Sends a request on to the target, and its response back. */
export async function forward(site: Site, visit: Visit): Promise<Response> {
  const { request } = visit;
  const exchange = new Exchange(site, visit);
  const wantsPage = isNavigation(visit.headers);
  const headers = upstreamHeaders(site, visit);
  if (wantsPage && visit.trusted) {
    headers["accept-encoding"] = "identity";
    // A 304 would revive a copy that was cached without the script.
    delete headers["if-none-match"];
    delete headers["if-modified-since"];
  }
  try {
    const hasBody = request.method !== "GET" && request.method !== "HEAD";
    const upstream = await dial(
      site,
      visit,
      headers,
      hasBody ? await requestBody(visit, exchange) : undefined,
    );
    site.health.reached();
    const given = upstream.headers.toJSON();
    const { status } = upstream;
    const init = { status, headers: browserHeaders(site, visit, upstream.headers, given) };
    const html = isHtml(given["content-type"]);
    // A fetch and a navigation of one URL get different bytes, so they must not share a cache entry.
    if (html) init.headers.append("vary", "Sec-Fetch-Dest, Upgrade-Insecure-Requests");
    if (visit.trusted && !wantsPage) noteServiceWorker(site, visit, html);

    if (request.method === "HEAD" || status === 204 || status === 304) {
      exchange.answered(status, given);
      return new Response(null, init);
    }
    const isSmall = Number(given["content-length"]) <= SMALL_BODY_BYTES && given["content-type"];
    const body = isSmall ? await upstream.bytes() : streamedBody(site, visit, upstream, exchange);
    if (body instanceof Uint8Array) exchange.received.addWhole(body);
    exchange.answered(status, given);
    return wantsPage && visit.trusted ? await injectInto(site, visit, body, init) : new Response(body, init);
  } catch (error) {
    return failure(site, visit, exchange, error, wantsPage);
  }
}

async function requestBody({ request, headers }: Visit, exchange: Exchange): Promise<Body> {
  if (!request.body) return undefined;
  const chunk = (bytes: Uint8Array): Uint8Array => {
    exchange.sent.add(bytes);
    return bytes;
  };
  const small = Number(headers["content-length"]) <= SMALL_BODY_BYTES;
  return small ? chunk(await request.bytes()) : relay(request.body.getReader(), { chunk });
}

async function dial(
  site: Site,
  { request, path }: Visit,
  headers: Record<string, string>,
  body: Body,
): Promise<Response> {
  const { method, signal } = request;
  const options = {
    method,
    headers,
    body,
    signal,
    redirect: "manual",
    decompress: false,
    timeout: false,
    proxy: false,
    tls: site.upstreamTls,
    // The target may close a kept connection just as it is used, and only a safe request can be sent again.
    keepalive: method === "GET" || method === "HEAD",
  } as unknown as RequestInit;
  for (let attempt = 1; ; attempt++) {
    try {
      // Joined as text: `new URL("//a/b", target)` would lead to the host `a`.
      return await fetch(site.target.origin + path, options);
    } catch (error) {
      const mayRedial = isRefusal(error) && !site.health.down && !(body instanceof ReadableStream);
      if (!mayRedial || attempt === REDIAL.attempts) throw error;
      await Bun.sleep(REDIAL.pauseMs);
    }
  }
}

function streamedBody(
  site: Site,
  visit: Visit,
  upstream: Response,
  exchange: Exchange,
): ReadableStream<Uint8Array> {
  return relay((upstream.body ?? new Blob([]).stream()).getReader(), {
    chunk(bytes): Uint8Array {
      exchange.received.add(bytes);
      return bytes;
    },
    end: () => void exchange.ended(),
    error(error): void {
      exchange.ended();
      if (!visit.request.signal.aborted) exchange.error = site.health.failed(error, exchange.label);
    },
  });
}

function failure(site: Site, visit: Visit, exchange: Exchange, error: unknown, wantsPage: boolean): Response {
  const logged = exchange.status_code !== 0;
  if (visit.request.signal.aborted) {
    if (!logged) exchange.answered(0);
    return new Response(null, { status: 499 });
  }
  const explanation = exchange.error ?? site.health.failed(error, exchange.label);
  if (!logged) exchange.answered(502, {}, explanation);
  const reason = visit.trusted ? explanation : "The app is not answering.";
  if (wantsPage) return waitingPage(reason, visit.trusted ? scriptTag(site, visit) : "", site.health.down);
  return new Response(`agnt proxy: ${reason}\n`, { status: 502, headers: { "cache-control": "no-store" } });
}
