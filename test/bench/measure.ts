/** What a file of rows/ gives from its `run()`. The first row of `table` is its header. */
export interface Report {
  title: string;
  table: (string | number)[][];
  targets: { claim: string; met: boolean }[];
}

const WARM_UP_ROUNDS = 2;

export function atMost(what: string, figure: number, limit: number) {
  return { claim: `${what}: ${figure.toFixed(2)} (at most ${limit})`, met: figure <= limit };
}

export function atLeast(what: string, figure: number, limit: number) {
  return { claim: `${what}: ${figure.toFixed(2)} (at least ${limit})`, met: figure >= limit };
}

/** A figure counts only if the operation really happened. */
export function verify(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new Error(otherwise);
}

export function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export async function timed<Result>(work: () => Promise<Result>) {
  const started = performance.now();
  const result = await work();
  return { ms: performance.now() - started, result };
}

/**
 * Each contender's median. They take turns, in an order that rotates, so that a busy moment of the machine
 * falls on all alike. `sample` does one operation, checks that it happened, and gives its figure.
 */
export async function interleave<Contender>(
  contenders: Contender[],
  rounds: number,
  sample: (contender: Contender, round: number) => Promise<number>,
) {
  const samples = contenders.map((): number[] => []);
  for (let round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
    for (let turn = 0; turn < contenders.length; turn++) {
      const at = (turn + round) % contenders.length;
      const figure = await sample(contenders[at], round);
      if (round >= WARM_UP_ROUNDS) samples[at].push(figure);
    }
  }
  return samples.map(median);
}
