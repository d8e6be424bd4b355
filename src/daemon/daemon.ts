import { lstatSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { capLog } from "../platform/log.ts";
import { isPipe, makeFolder, makePrivateFolder, type Paths } from "../platform/paths.ts";
import type { Fetch } from "../platform/windows/pipe-http.ts";
import { MAX_CALL_BYTES } from "../protocol/call.ts";
import { Failure, messageOf } from "../protocol/failure.ts";
import { superviseLifetime } from "./lifetime.ts";
import { tryLock } from "./lock.ts";

/** Serves until it is told to stop. False when another daemon already owns this socket. */
export async function runDaemon(paths: Paths): Promise<boolean> {
  makePrivateFolder(paths.run);
  makeFolder(dirname(paths.lock));
  if (!tryLock(paths.lock)) return false;
  capLog(paths.daemonLog);
  // A named pipe is no file, and goes with its process.
  const piped = isPipe(paths.socket);
  if (!piped) removeStaleSocket(paths.socket);

  // Loaded only by the winner, so that the losers of a race leave quickly.
  const [{ startServices }, { createApp }] = await Promise.all([import("./services.ts"), import("./app.ts")]);
  const running = await startServices(paths, { legacy: false });
  const end = superviseLifetime(running.shutdown, () => piped || rmSync(paths.socket, { force: true }));
  await (piped ? listenOnPipe : listen)(paths.socket, createApp(running, end).fetch);
  // A daemon that stayed in a project's folder would keep it from being unmounted or removed.
  process.chdir(paths.home);
  return true;
}

/** Whoever holds the lock knows that a socket at this path is a dead daemon's. */
function removeStaleSocket(path: string): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isSocket())
    throw new Failure(`${path} exists and is not a socket. Choose another --socket.`);
  rmSync(path, { force: true });
}

async function listenOnPipe(pipe: string, fetch: Fetch): Promise<void> {
  const { servePipe } = await import("../platform/windows/pipe-http.ts");
  await servePipe(pipe, fetch, MAX_CALL_BYTES).catch((error) => {
    throw new Failure(`Cannot listen on ${pipe} (${messageOf(error)}). Choose another pipe with --socket.`);
  });
}

function listen(socket: string, fetch: Fetch): void {
  const umask = process.umask(0o177);
  try {
    Bun.serve({
      unix: socket,
      maxRequestBodySize: MAX_CALL_BYTES,
      fetch(request, server) {
        server.timeout(request, 0);
        return fetch(request);
      },
    });
  } catch (error) {
    throw new Failure(
      `Cannot listen on ${socket} (${messageOf(error)}). Choose a shorter path with --socket.`,
    );
  } finally {
    process.umask(umask);
  }
}
