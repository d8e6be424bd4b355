import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FIXTURES, type Sandbox } from "./sandbox.ts";
import { eventually, until } from "./until.ts";

let probes = 0;

/** A program on a raw terminal that prints what the test gives it, and records what it is sent. */
export class Probe {
  readonly command: string[];
  readonly #pipe: string;
  readonly #log: string;

  constructor(sandbox: Sandbox) {
    this.#pipe = join(sandbox.root, `probe-${probes++}`);
    this.#log = `${this.#pipe}.log`;
    Bun.spawnSync(["mkfifo", this.#pipe]);
    this.command = ["python3", join(FIXTURES, "terminal/probe.py"), this.#pipe, this.#log];
  }

  /** Its input, one character for each byte, with `<80x24>` wherever it learnt its size. */
  get received() {
    return readFileSync(this.#log, "latin1");
  }

  async print(output: string | Uint8Array) {
    await until(() => this.received);
    writeFileSync(this.#pipe, output);
  }

  async receives(bytes: string) {
    await eventually(() => {
      if (!this.received.includes(bytes)) {
        throw new Error(
          `${JSON.stringify(bytes.slice(0, 200))} is not in ${JSON.stringify(this.received.slice(-500))}`,
        );
      }
    });
  }
}
