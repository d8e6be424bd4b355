import type { Severity } from "../protocol/events.ts";
import { codeOf, messageOf } from "../protocol/failure.ts";
import type { EventLog } from "../timeline/event-log.ts";

export const TARGET_DOWN = "Connection refused";
export const CONNECTION_RESET = "Connection reset";

const REFUSED = ["ConnectionRefused", "ECONNREFUSED", "FailedToOpenSocket"];

export function isRefusal(error: unknown): boolean {
  return REFUSED.includes(codeOf(error) ?? "");
}

/** Tells the timeline what goes wrong between a proxy and its target. */
export class Health {
  #down = false;

  constructor(
    private readonly log: EventLog,
    private readonly target: URL,
  ) {}

  /** Whether the last attempt to connect was refused. */
  get down(): boolean {
    return this.#down;
  }

  reached(): void {
    if (this.#down) this.log.record("milestone", { milestone: "started" });
    this.#down = false;
  }

  /** Records a failed exchange, and gives its explanation. */
  failed(error: unknown, request: string): string {
    if (isRefusal(error)) this.#down = true;
    const [category, message] = this.#explain(error, request);
    this.report("error", category, message);
    return message;
  }

  report(severity: Severity, category: string, message: string): void {
    this.log.record("diagnostic", { severity, category, message });
  }

  #explain(error: unknown, request: string): [category: string, message: string] {
    const { origin, hostname } = this.target;
    const code = codeOf(error) ?? "";
    if (isRefusal(error)) {
      return [
        TARGET_DOWN,
        `Nothing listens at ${origin}. Start the dev server, or check its output and target_url.`,
      ];
    }
    if (/ENOTFOUND|EAI_|DNS/.test(code))
      return ["Unknown host", `${hostname} does not resolve. Check target_url.`];
    if (/CERT|TLS|SSL|SIGNATURE|EPROTO/.test(code)) {
      const advice =
        "Check that it speaks https; to trust its certificate anyway, start the proxy with skip_tls_verify.";
      return ["TLS failure", `${origin} failed the TLS handshake (${code}). ${advice}`];
    }
    if (/ECONNRESET|EPIPE|ConnectionClosed/.test(code)) {
      return [CONNECTION_RESET, `${origin} closed the connection during ${request}. See whether it crashed.`];
    }
    return ["Bad response", `${origin} could not serve ${request}: ${messageOf(error)}`];
  }
}
