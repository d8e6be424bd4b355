export interface RelayHooks {
  /** Sees each chunk, and gives what is passed on in its place. */
  chunk(chunk: Uint8Array): Uint8Array;
  /** May give a last chunk. */
  end?(): Uint8Array | undefined;
  error?(error: unknown): void;
  /** A chunk that is passed on before anything is read. */
  first?: Uint8Array;
}

/** What a relay needs of a stream's reader. */
export interface ChunkReader {
  read(): Promise<{ done: boolean; value?: Uint8Array }>;
  cancel(reason?: unknown): Promise<void>;
}

/** Passes a body on, reading only as fast as the receiver does, and hanging up when it does. */
export function relay(reader: ChunkReader, hooks: RelayHooks): ReadableStream<Uint8Array> {
  let cancelled = false;
  return new ReadableStream<Uint8Array>({
    start(controller): void {
      if (hooks.first?.length) controller.enqueue(hooks.first);
    },
    async pull(controller): Promise<void> {
      try {
        for (;;) {
          const { value } = await reader.read();
          if (cancelled) return;
          const output = value ? hooks.chunk(value) : hooks.end?.();
          if (output?.length) controller.enqueue(output);
          if (!value) return controller.close();
          if (output?.length) return;
        }
      } catch (error) {
        if (cancelled) return;
        hooks.error?.(error);
        controller.error(error);
      }
    },
    cancel(reason): Promise<void> {
      cancelled = true;
      return reader.cancel(reason).catch(() => {});
    },
  });
}
