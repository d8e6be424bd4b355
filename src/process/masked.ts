/** A line that is longer is passed on in pieces. */
const MAX_HELD = 64 * 1024;

/** The stream in whole lines, so that no secret is split, with what `secret` matches masked. */
export async function* masked(chunks: AsyncIterable<Uint8Array>, secret: string): AsyncIterable<Uint8Array> {
  const pattern = new RegExp(secret, "gi");
  const mask = (text: string): Buffer => Buffer.from(text.replace(pattern, "[masked]"), "latin1");
  let held = "";
  for await (const chunk of chunks) {
    held += Buffer.from(chunk).toString("latin1");
    const end = held.length > MAX_HELD ? held.length : held.lastIndexOf("\n") + 1;
    yield mask(held.slice(0, end));
    held = held.slice(end);
  }
  yield mask(held);
}
