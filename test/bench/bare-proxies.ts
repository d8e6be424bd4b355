// The two proxies that the runtime offers, with no logging and no injection.
import type { Sandbox } from "../support/sandbox.ts";
import { startServer } from "./load.ts";

const SCRIPTS = {
  "Bun.serve": (port: number, target: string) => `Bun.serve({ hostname: "127.0.0.1", port: ${port},
    fetch: ({ url, headers }) => fetch("${target}" + url.slice(url.indexOf("/", 8)), { headers, decompress: false, redirect: "manual" }) })`,
  "node:http": (
    port: number,
    target: string,
  ) => `const http = require("node:http"), agent = new http.Agent({ keepAlive: true });
    http.createServer(({ url, headers }, response) => http.get("${target}" + url, { headers, agent }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.rawHeaders)))).listen(${port}, "127.0.0.1")`,
};

export function startBareProxy(kind: keyof typeof SCRIPTS, target: string, sandbox: Sandbox) {
  return startServer((port) => [process.execPath, "-e", SCRIPTS[kind](port, target)], sandbox);
}
