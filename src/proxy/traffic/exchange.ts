import type { HttpData } from "../../protocol/events.ts";
import { maskBody, maskHeaders, maskUrl } from "../../protocol/secrets.ts";
import type { Site, Visit } from "../site.ts";
import { BodySample } from "./body-sample.ts";

type HeaderMap = Record<string, string>;

/**
 * One request and its response in the log. Most are never read, so decoding and masking wait until one is.
 * It is logged when the response begins, and a streamed body goes on filling it.
 */
export class Exchange implements HttpData {
  readonly method: string;
  readonly sent = new BodySample();
  readonly received = new BodySample();
  status_code = 0;
  duration_ms = 0;
  error?: string;
  readonly #site: Site;
  readonly #path: string;
  readonly #requestHeaders: HeaderMap;
  #responseHeaders: HeaderMap = {};
  readonly #startedAt = Date.now();

  constructor(site: Site, { request, headers, path }: Visit) {
    this.method = request.method;
    this.#site = site;
    this.#path = site.options.redact ? maskUrl(path) : path;
    this.#requestHeaders = headers;
  }

  /** `GET /api/orders`, for messages. */
  get label(): string {
    return `${this.method} ${this.#path}`;
  }

  get request_headers(): HeaderMap {
    return this.#headers(this.#requestHeaders);
  }

  get response_headers(): HeaderMap {
    return this.#headers(this.#responseHeaders);
  }

  get request_body(): string {
    return this.#body(this.sent, this.#requestHeaders);
  }

  get response_body(): string {
    return this.#body(this.received, this.#responseHeaders);
  }

  answered(status: number, headers: Record<string, unknown> = {}, error?: string): void {
    this.status_code = status;
    this.#responseHeaders = headers as HeaderMap;
    this.error = error;
    this.ended();
    this.#site.log.record("http", this, { url: this.#path, time: this.#startedAt });
  }

  ended(): void {
    this.duration_ms = Date.now() - this.#startedAt;
  }

  toJSON(): HttpData {
    const { method, request_headers, request_body, status_code, response_headers, response_body } = this;
    const { duration_ms, error } = this;
    return {
      method,
      request_headers,
      request_body,
      status_code,
      response_headers,
      response_body,
      duration_ms,
      error,
    };
  }

  #headers(headers: HeaderMap): HeaderMap {
    // Set-Cookie comes as a list.
    const flat = Object.fromEntries(
      Object.entries(headers).map(([name, value]) => [name, [value].flat().join("\n")]),
    );
    return this.#site.options.redact ? maskHeaders(flat) : flat;
  }

  #body(sample: BodySample, { "content-type": type, "content-encoding": encoding }: HeaderMap): string {
    const text = sample.text(type, encoding);
    return this.#site.options.redact ? maskBody(text, type) : text;
  }
}
