import type { TimelineEvent } from "../protocol/events.ts";

const STATIC_ASSET = /\.(?:map|ico|png|jpe?g|gif|svg|webp|avif|woff2?|ttf|otf|eot|css|m?js|webmanifest)$/i;
const TOOLING = /hot-update|hmr|sockjs|__vite|favicon|\/\.well-known\/appspecific\//i;

/** Whether a request is a fault worth telling, rather than a success or a 404 that every dev page has. */
export function isFailedRequest({ url, data }: Pick<TimelineEvent<"http">, "url" | "data">): boolean {
  if (data.status_code === 404) {
    const path = url.split("?", 1)[0] ?? "";
    return !(STATIC_ASSET.test(path) || TOOLING.test(path) || data.request_headers.upgrade);
  }
  return data.status_code >= 400 || (data.status_code === 0 && data.error !== undefined);
}
