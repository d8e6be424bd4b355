/** Polls until `probe` gives something truthy. What it throws meanwhile counts as "not yet". */
export async function until<T>(
  probe: () => T | Promise<T>,
  timeoutMs = Number(Bun.env.AGNT_TEST_PATIENCE_MS ?? 45_000),
): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 5; ; pause = Math.min(pause * 1.5, 200)) {
    let failure: unknown = new Error(`Never became true: ${probe}`);
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      failure = error;
    }
    if (Date.now() > deadline) throw failure;
    await Bun.sleep(pause);
  }
}

/** Retries a block of `expect`s until it passes. */
export async function eventually(check: () => unknown, timeoutMs?: number): Promise<void> {
  await until(async () => {
    await check();
    return true;
  }, timeoutMs);
}
