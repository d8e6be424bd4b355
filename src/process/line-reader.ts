import { plainLine } from "./plain-text.ts";

/** What is past this on a line is not searched for URLs, errors or a `wait`'s pattern. */
const MAX_LINE = 8192;
/** A process that prints faster than we read has its older output skipped. The log still gets all of it. */
const MAX_BACKLOG_BYTES = 1024 * 1024;
const SLICE_BYTES = 64 * 1024;
/** After each slice, reading rests this many times as long as it took, so that a flood cannot starve the daemon. */
const REST_FACTOR = 4;

export interface LineListener {
  line(text: string): void;
  /** All that has arrived was read. `unfinished` is the last line, if its end is yet to come. */
  caughtUp(unfinished: string): void;
}

/** Turns one stream's chunks, each of whole characters, into plain lines. */
export class LineReader {
  readonly #backlog: Buffer[] = [];
  #backlogBytes = 0;
  #unfinished = "";
  #resting?: Timer;

  constructor(private readonly listener: LineListener) {}

  push(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; ) {
      let end = Math.min(chunk.length, at + SLICE_BYTES);
      while (end < chunk.length && end < at + SLICE_BYTES + 3 && ((chunk[end] ?? 0) & 0xc0) === 0x80) end++;
      this.#backlog.push(chunk.subarray(at, end));
      at = end;
    }
    this.#backlogBytes += chunk.length;
    while (this.#backlogBytes > MAX_BACKLOG_BYTES) {
      this.#take();
      this.#unfinished = "";
    }
    if (!this.#resting) this.#readSlice();
  }

  /** Reads all that is left, as the stream has ended. */
  flush(): void {
    this.#read(Infinity);
    if (this.#unfinished) this.listener.line(plainLine(this.#unfinished));
    this.#unfinished = "";
  }

  #readSlice(): void {
    const began = performance.now();
    this.#read(SLICE_BYTES);
    if (this.#backlog.length === 0) this.listener.caughtUp(plainLine(this.#unfinished));
    const wake = (): void => {
      this.#resting = undefined;
      if (this.#backlog.length > 0) this.#readSlice();
    };
    // A slice that was slow because the machine is busy must not delay the next error for long.
    this.#resting = setTimeout(wake, Math.min(25, (performance.now() - began) * REST_FACTOR));
  }

  #read(bytes: number): void {
    for (let read = 0; read < bytes && this.#backlog.length > 0; ) {
      const chunk = this.#take();
      read += chunk.length;
      const lines = (this.#unfinished + chunk.toString()).split("\n");
      this.#unfinished = bounded(lines.pop() ?? "");
      for (const line of lines) this.listener.line(plainLine(bounded(line)));
    }
  }

  #take(): Buffer {
    const chunk = this.#backlog.shift() as Buffer;
    this.#backlogBytes -= chunk.length;
    return chunk;
  }
}

/** A spinner redraws one line for minutes, and what matters then follows its last carriage return. */
function bounded(line: string): string {
  if (line.length <= MAX_LINE) return line;
  const start = line.lastIndexOf("\r", line.length - 2) + 1;
  return line.slice(start, start + MAX_LINE);
}
