/** A Python that can import Django: the one on PATH may not be the one that the system's packages serve. */
export function djangoPython(): string | undefined {
  const candidates = [Bun.which("/usr/bin/python3"), Bun.which("python3")];
  return (
    candidates.find((python) => python && Bun.spawnSync([python, "-c", "import django"]).success) ?? undefined
  );
}
