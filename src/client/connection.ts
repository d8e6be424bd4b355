import { isPipe, statePaths } from "../platform/paths.ts";
import { codeOf, Failure, messageOf } from "../protocol/failure.ts";

/** Nothing listens on the socket, so the request was never seen and may safely be sent again. */
export class DaemonAbsent extends Failure {}

const NOT_LISTENING = ["FailedToOpenSocket", "ConnectionRefused", "ECONNREFUSED", "ENOENT"];

export interface RequestOptions {
  /** Sent as JSON in a POST; without it the request is a GET. */
  body?: unknown;
  signal?: AbortSignal;
}

/** One request to a daemon that is already running. An answer that is not 2xx is thrown as a `Failure`. */
export async function requestDaemon(path: string, { body, signal }: RequestOptions = {}): Promise<Response> {
  const { socket, daemonLog } = statePaths();
  const request = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
  // A fresh connection each time: a kept one may lead to a daemon that has died since.
  const options = { ...request, unix: socket, signal, timeout: false, keepalive: false };
  const sent = isPipe(socket)
    ? import("../platform/windows/pipe-http.ts").then(({ fetchPipe }) => fetchPipe(socket, path, options))
    : fetch(`http://daemon${path}`, options);
  const response = await sent.catch((error: unknown) => {
    if (signal?.aborted) throw error;
    if (NOT_LISTENING.includes(codeOf(error) ?? "")) {
      throw new DaemonAbsent("The agnt daemon is not running. Start it with agnt up, or with any tool call.");
    }
    throw new Failure(
      `The daemon went away during the call (${messageOf(error)}). Call again, and see ${daemonLog}.`,
    );
  });
  if (response.ok) return response;
  if (response.status === 413)
    throw new Failure("The call is larger than the daemon's limit of 64 MB. Send less.");
  const { error } = (await response.json().catch(() => ({}))) as { error?: string };
  throw new Failure(error ?? `The daemon answered ${response.status}. Run agnt daemon restart.`);
}

/** The running daemon's process id, if there is one. */
export async function daemonPid(): Promise<number | undefined> {
  try {
    const response = await requestDaemon("/health", { signal: AbortSignal.timeout(10_000) });
    return ((await response.json()) as { pid: number }).pid;
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw new Failure(
      `The daemon on ${statePaths().socket} does not answer. End its process, and call again.`,
    );
  }
}

/** Like `requestDaemon`, but starts the daemon when there is none. */
export async function requestOrStart(path: string, options: RequestOptions = {}): Promise<Response> {
  try {
    return await requestDaemon(path, options);
  } catch (error) {
    if (!(error instanceof DaemonAbsent)) throw error;
  }
  const { startDaemon } = await import("./autostart.ts");
  await startDaemon(daemonPid);
  return requestDaemon(path, options);
}
