/** Logs go to stderr, which is `logs/daemon.log` for a daemon that was started in the background. */

export function logWarning(message: string, error?: unknown): void {
  const detail =
    error === undefined ? "" : `: ${error instanceof Error ? (error.stack ?? error.message) : error}`;
  console.error(`${new Date().toISOString()} ${message}${detail}`);
}

export function logDebug(message: string): void {
  if (Bun.env.AGNT_DEBUG) logWarning(`debug: ${message}`);
}
