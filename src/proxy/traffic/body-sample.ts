export const MAX_BODY_BYTES = 10 * 1024;
const MAX_DECODED_BYTES = 8 * 1024 * 1024;

/** Only the start of a body is kept, so each decoder must accept a stream that ends early. */
function decompress(bytes: Buffer, encoding: string): Buffer {
  if (!["gzip", "deflate", "br", "zstd"].includes(encoding)) return bytes;
  const { constants, ...zlib } = process.getBuiltinModule("node:zlib");
  const until = (finishFlush: number): object => ({ finishFlush, maxOutputLength: MAX_DECODED_BYTES });
  if (encoding === "br") return zlib.brotliDecompressSync(bytes, until(constants.BROTLI_OPERATION_FLUSH));
  if (encoding === "zstd") return zlib.zstdDecompressSync(bytes, until(constants.ZSTD_e_flush));
  const isBare = encoding === "deflate" && bytes[0] !== 0x78;
  return (isBare ? zlib.inflateRawSync : zlib.unzipSync)(bytes, until(constants.Z_SYNC_FLUSH));
}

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

  /** For a body that has its buffer to itself, which is costly to find out. */
  addWhole(body: Uint8Array): void {
    this.#chunks.push(body.length <= MAX_BODY_BYTES ? body : body.slice(0, MAX_BODY_BYTES));
    this.#size = body.length;
  }

  text(contentType: string = "", encoding: string = ""): string {
    if (this.#size === 0) return "";
    let bytes: Buffer = Buffer.concat(this.#chunks);
    try {
      bytes = decompress(bytes, encoding.toLowerCase());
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
