/** A zombie has ended, though a container may have no init to collect it. */
export function isRunning(pid: number): boolean {
  return /^[^Z]/.test(
    Bun.spawnSync(["ps", "-o", "state=", "-p", String(pid)])
      .stdout.toString()
      .trim(),
  );
}

export async function answers(url: string): Promise<boolean> {
  return fetch(url, { keepalive: false }).then(
    (response) => response.ok,
    () => false,
  );
}

/** A dev server that prints its URL, and answers with the variable GREETING. */
export const SERVER_JS = `
const server = require("node:http").createServer((_, response) => response.end(process.env.GREETING ?? "hello"));
server.listen(Number(process.env.PORT ?? 0), "127.0.0.1", () => console.log("ready at http://localhost:" + server.address().port));
`;
