import { brotliDecompressSync, constants, inflateRawSync, unzipSync, zstdDecompressSync } from "node:zlib";

export const MAX_BODY_BYTES = 10 * 1024;
const MAX_DECODED_BYTES = 8 * 1024 * 1024;

/** Only the start of a body is kept, so each must accept a stream that ends early. */
const DECODERS: Record<string, (bytes: Buffer, maxOutputLength: number) => Buffer> = {
  gzip: (bytes, maxOutputLength) =>
    unzipSync(bytes, { maxOutputLength, finishFlush: constants.Z_SYNC_FLUSH }),
  deflate: (bytes, maxOutputLength) =>
    (bytes[0] === 0x78 ? unzipSync : inflateRawSync)(bytes, {
      maxOutputLength,
      finishFlush: constants.Z_SYNC_FLUSH,
    }),
  br: (bytes, maxOutputLength) =>
    brotliDecompressSync(bytes, { maxOutputLength, finishFlush: constants.BROTLI_OPERATION_FLUSH }),
  zstd: (bytes, maxOutputLength) =>
    zstdDecompressSync(bytes, { maxOutputLength, finishFlush: constants.ZSTD_e_flush }),
};

/** The first 10 KB of a body as it passed, decoded only if somebody reads it. */
export class BodySample {
  readonly #chunks: Uint8Array[] = [];
  #size = 0;

  /** The size of all that has passed. */
  get size(): number {
    return this.#size;
  }

  add(chunk: Uint8Array): void {
    const room = MAX_BODY_BYTES - this.#size;
    // A view would keep the whole of a large buffer alive.
    if (room > 0)
      this.#chunks.push(
        chunk.buffer.byteLength <= room ? chunk : Uint8Array.prototype.slice.call(chunk, 0, room),
      );
    this.#size += chunk.length;
  }

  text(contentType: string = "", encoding: string = ""): string {
    if (this.#size === 0) return "";
    let bytes: Buffer = Buffer.concat(this.#chunks);
    try {
      bytes = DECODERS[encoding.toLowerCase()]?.(bytes, MAX_DECODED_BYTES) ?? bytes;
    } catch {
      bytes = Buffer.alloc(0);
    }
    if (bytes.length === 0) return `[${this.#size} bytes of ${encoding}]`;
    const charset = /charset="?([\w-]+)/i.exec(contentType)?.[1] ?? "utf-8";
    const text = decoderFor(charset).decode(bytes.subarray(0, MAX_BODY_BYTES), { stream: true });
    const binaryFrom = text.indexOf("\0");
    if (binaryFrom < 0 && !/^(?:image\/(?!svg)|audio|video|font)/i.test(contentType)) return text;
    return `${/^multipart/i.test(contentType) ? text.slice(0, binaryFrom) : ""}[${this.#size} bytes, binary]`;
  }
}

function decoderFor(charset: string): TextDecoder {
  try {
    return new TextDecoder(charset as Bun.Encoding);
  } catch {
    return new TextDecoder();
  }
}
