import type { Captures } from "../platform/captures.ts";
import { plural } from "../protocol/text.ts";

const FOOTER_BYTES = 600;

/** Text within `limit` bytes: whole lines from the start, and a count of the rest with the file that has it all. */
export async function fitText(text: string, limit: number, captures: Captures): Promise<string> {
  if (Buffer.byteLength(text) <= limit) return text;
  const path = await captures.save("reply", "txt", text);
  const room = new TextDecoder().decode(Buffer.from(text).subarray(0, limit - FOOTER_BYTES), {
    stream: true,
  });
  const lastBreak = room.lastIndexOf("\n");
  const shown = lastBreak > room.length / 2 ? room.slice(0, lastBreak) : room;
  const rest = text.slice(shown.length).trimStart();
  const cut = `${plural(rest.split("\n").length, "more line")}, ${Buffer.byteLength(rest)} bytes`;
  return `${shown}\n… cut: ${cut}. The whole reply is in ${path}`;
}

/** JSON is never cut: past the limit it goes whole to a file, and only its small fields stay in the reply. */
export async function fitJson(
  data: Record<string, unknown>,
  limit: number,
  captures: Captures,
): Promise<string> {
  const json = JSON.stringify(data);
  const bytes = Buffer.byteLength(json);
  if (bytes <= limit) return json;
  const file_path = await captures.save("reply", "json", json);
  const small = Object.entries(data).filter(([, value]) => (JSON.stringify(value)?.length ?? 0) < 300);
  const note = `The whole result (${bytes} bytes) is in file_path. Read that file, or ask for less.`;
  return JSON.stringify({ ...Object.fromEntries(small), truncated: true, file_path, note });
}
