/** The same numbers for the same seed, on every machine. */
export function seeded(seed: number) {
  let draws = 0;
  const next = () => Bun.hash.xxHash32(String(draws++), seed) / 2 ** 32;
  const between = (least: number, most: number) => least + Math.floor(next() * (most - least + 1));
  return { next, between, pick: <Item>(items: readonly Item[]) => items[between(0, items.length - 1)] };
}
