import { Readable } from "node:stream";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { ErrorCode } from "@modelcontextprotocol/sdk/types.js";
import { MAX_CALL_BYTES } from "../protocol/call.ts";

const NEWLINE = 0x0a;
/** Clients write a request's id before its parameters or after them. */
const ID =
  /^(?:(?!"params").)*?"id"\s*:\s*(\d+|"[^"\\]*")|"id"\s*:\s*(\d+|"[^"\\]*")(?:\s*,\s*"\w+"\s*:\s*"[^"]*")*\s*\}\s*$/;
const EDGE_BYTES = 200;

/**
 * The SDK's transport, fed a whole line at a time. By itself it copies all of a message again for each chunk, and
 * closes without a word at one that is too long. `onEnd` is called when stdin has ended.
 */
export function stdioTransport(onEnd: () => void): StdioServerTransport {
  const lines = new Readable({ read() {}, objectMode: true }).once("end", onEnd);
  const transport = new StdioServerTransport(lines, process.stdout, { maxBufferSize: MAX_CALL_BYTES });
  let parts: Buffer[] = [];
  let size = 0;

  const refuse = (): void => {
    const [first, last] = [Buffer.concat(parts.slice(0, 1)), Buffer.concat(parts.slice(-2))];
    const found = ID.exec(`${first.subarray(0, EDGE_BYTES)}${last.subarray(-EDGE_BYTES)}`);
    const id = found?.[1] ?? found?.[2];
    const message = `The call is over the limit of ${MAX_CALL_BYTES / 1024 / 1024} MB. Send less.`;
    void transport.send({
      jsonrpc: "2.0",
      id: id && JSON.parse(id),
      error: { code: ErrorCode.InvalidRequest, message },
    });
  };
  process.stdin.once("end", () => lines.push(null));
  process.stdin.on("data", (chunk: Buffer) => {
    for (let rest = chunk; rest.length > 0; ) {
      const part = rest.subarray(0, rest.indexOf(NEWLINE) + 1 || undefined);
      rest = rest.subarray(part.length);
      size += part.length;
      parts.push(part);
      if (size > MAX_CALL_BYTES) parts.splice(1, parts.length - 3);
      if (part.at(-1) !== NEWLINE) continue;
      if (size > MAX_CALL_BYTES) refuse();
      else lines.push(Buffer.concat(parts));
      [parts, size] = [[], 0];
    }
  });
  return transport;
}
