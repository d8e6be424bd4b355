/** Rows are worked out from their neighbours, so one read of the page asks the same things many times. */

/** The caches that the current read has filled. */
let filled: Map<unknown, unknown>[] | undefined;

/** Runs `read`, which must neither change the page nor wait. Only within it does `memo` remember. */
export function inOneRead<Result>(read: () => Result): Result {
  if (filled) return read();
  filled = [];
  try {
    return read();
  } finally {
    for (const cache of filled) cache.clear();
    filled = undefined;
  }
}

export function memo<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const cache = new Map<Key, Value>();
  return (key) => {
    if (!filled) return inOneRead(compute.bind(undefined, key));
    const known = cache.get(key);
    if (known !== undefined || cache.has(key)) return known as Value;
    const value = compute(key);
    if (cache.set(key, value).size === 1) filled.push(cache);
    return value;
  };
}
