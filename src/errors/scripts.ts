import { AnyMap, type TraceMap } from "@jridgewell/trace-mapping";
import type { DevProxy } from "../proxy/proxy.ts";
import { MAX_SOURCE_BYTES, readProjectFile } from "./project-files.ts";

const FETCH_TIMEOUT_MS = 5000;
/** Long enough for the frames of one burst of errors, and too short to outlive an edit. */
const KEEP_MS = 1000;
const MAX_KEPT = 50;
const MAX_BUNDLES = 12;
const MAP_COMMENT = /^\n\/\/# sourceMappingURL=(\S+)/;
const SCRIPT_PATH = /\.(?:[cm]?[jt]sx?|vue|svelte|astro|mdx?)$/;

export interface Script {
  text: string;
  map?: TraceMap;
}

/** Gets scripts and their source maps: from a proxy's target or from the project, and from nowhere else. */
export class Scripts {
  readonly #kept = new Map<string, Promise<Script | undefined>>();

  constructor(private readonly proxiesOf: (project: string) => DevProxy[]) {}

  load(project: string, address: string): Promise<Script | undefined> {
    const key = `${project}\0${address}`;
    let script = this.#kept.get(key);
    if (!script) {
      if (this.#kept.size >= MAX_KEPT) return Promise.resolve(undefined);
      script = this.#load(project, address).catch(() => undefined);
      this.#kept.set(key, script);
      void script.then(() =>
        setTimeout(() => this.#kept.get(key) === script && this.#kept.delete(key), KEEP_MS),
      );
    }
    return script;
  }

  /** The code has changed, so the same address may now be another script. */
  forget(): void {
    this.#kept.clear();
  }

  async #load(project: string, address: string): Promise<Script | undefined> {
    if (address.startsWith("webpack")) return this.#evaluatedModule(project, address);
    // React replays a server's frames in the browser under addresses of this form.
    const url = URL.parse(address.replace(/^(?:about|rsc):\/\/React\/\w+\/(.*?)(?:\?\d+)?$/, "$1"));
    // An inline script's address is its page's, and asking for a page again may do something.
    const text = url && SCRIPT_PATH.test(url.pathname) ? await this.#read(project, url) : undefined;
    if (!url || text === undefined) return undefined;
    const reference = MAP_COMMENT.exec(text.slice(text.lastIndexOf("\n//# sourceMappingURL=")))?.[1];
    const mapUrl = reference && URL.parse(reference, url.href);
    if (!mapUrl) return { text };
    const isInline = mapUrl.protocol === "data:";
    const json = isInline ? await (await fetch(mapUrl)).text() : await this.#read(project, mapUrl);
    return { text, map: json === undefined ? undefined : new AnyMap(json, (isInline ? url : mapUrl).href) };
  }

  /** In development webpack runs each module through `eval`, with its map inside the bundle's string. */
  async #evaluatedModule(project: string, address: string): Promise<Script | undefined> {
    const bundles = this.proxiesOf(project).flatMap((proxy) =>
      proxy.log
        .events({ types: ["http"] })
        .filter(({ url, data }) => data.status_code < 400 && /\.js(?:\?|$)/.test(url))
        .map(({ url }) => proxy.target.origin + url),
    );
    for (const bundle of [...new Set(bundles.reverse())].slice(0, MAX_BUNDLES)) {
      const text = (await this.load(project, bundle))?.text ?? "";
      const end = text.indexOf(`//# sourceURL=${address}\\n`);
      if (end < 0) continue;
      const module = text.slice(text.lastIndexOf("\n", end), end);
      const map = /;base64,([\w+/=]+)\\n$/.exec(module.slice(module.lastIndexOf("sourceMappingURL=")))?.[1];
      return map ? { text: "", map: new AnyMap(Buffer.from(map, "base64").toString()) } : undefined;
    }
    return undefined;
  }

  async #read(project: string, url: URL): Promise<string | undefined> {
    if (url.protocol === "file:") return readProjectFile(project, Bun.fileURLToPath(url));
    const proxy = this.proxiesOf(project).find((one) => one.serves(url) || one.target.origin === url.origin);
    if (!proxy) return undefined;
    const signal = AbortSignal.timeout(FETCH_TIMEOUT_MS);
    const options = {
      signal,
      redirect: "error",
      proxy: false,
      tls: proxy.upstreamTls,
    } as unknown as RequestInit;
    const response = await fetch(proxy.target.origin + url.pathname + url.search, options);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > MAX_SOURCE_BYTES || !response.ok) return undefined;
      chunks.push(chunk);
    }
    return Buffer.concat(chunks).toString();
  }
}
