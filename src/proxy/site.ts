import type { EventLog } from "../timeline/event-log.ts";
import type { Channel } from "./channel/channel.ts";
import type { Health } from "./health.ts";
import type { ProxyOptions } from "./options.ts";
import type { Secrets } from "./store.ts";

/** What the handlers of one proxy's requests share. */
export interface Site {
  readonly options: ProxyOptions;
  readonly secrets: Secrets;
  readonly target: URL;
  readonly publicUrl: string | undefined;
  readonly log: EventLog;
  readonly health: Health;
  readonly channel: Channel;
  /** How many audits are under way. */
  readonly measuring: number;
  /** How to treat the target's certificate. */
  readonly upstreamTls: { rejectUnauthorized: boolean } | undefined;
}

/** One request, once the access check has let it in. */
export interface Visit {
  request: Request;
  headers: Record<string, string>;
  /** With its query, and without the access key. */
  path: string;
  /** The origin in the browser's address bar. */
  origin: string;
  peer: string;
  /** False for a visitor of a public proxy, who gets the app alone. */
  trusted: boolean;
}

/** One end of a WebSocket that the listener accepted. */
export interface SocketPeer {
  open(socket: Bun.ServerWebSocket<SocketPeer>): void;
  message(data: string | Buffer): void;
  close(code: number, reason: string): void;
}

export type Listening = Bun.Server<SocketPeer>;
