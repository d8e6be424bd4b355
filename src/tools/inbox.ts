import { formatHistory, formatMessage } from "../inbox/format.ts";
import type { ReplyImage } from "../protocol/call.ts";
import type { Message } from "../protocol/inbox.ts";
import { plural } from "../protocol/text.ts";
import type { inboxTool } from "../protocol/tools/inbox.ts";
import type { Handler, Reply } from "./tool.ts";

const DEFAULT_WAIT_MS = 25_000;
const HISTORY = 50;
const MAX_IMAGES = 8;

export const handle: Handler<typeof inboxTool> = async (input, context) => {
  const { services, project, signal, textBytes } = context;
  const { inbox } = services;
  if (input.action === "list") {
    const messages = inbox.history(project, HISTORY);
    return listing(messages, formatHistory(messages));
  }
  if (input.action === "reply") {
    const open = services.proxies
      .list(project)
      .some(({ tabs }) => tabs.connected().some((tab) => !tab.managed));
    const text = open ? "Shown in the panel." : "Saved. The panel shows it once the user opens the page.";
    return listing([inbox.reply(project, input.message)], text);
  }
  const patience =
    input.action === "wait" ? Math.min(input.timeout ?? DEFAULT_WAIT_MS, context.patienceMs()) : 0;
  const messages = await inbox.take(project, { patience, signal, bytes: textBytes });
  if (messages.length > 0) {
    const images = context.caller.face === "mcp" ? await imagesOf(messages) : undefined;
    return { ...listing(messages, messages.map(formatMessage).join("\n\n---\n\n")), images };
  }
  const withheld = inbox.undelivered(project).length;
  const others = withheld > 0 ? ` ${plural(withheld, "message")} will be typed by agnt run instead.` : "";
  return listing([], `No new messages.${others}`);
};

function listing(messages: Message[], text: string): Reply<{ count: number; messages: Message[] }> {
  return { data: { count: messages.length, messages }, text };
}

async function imagesOf(messages: Message[]): Promise<ReplyImage[]> {
  const paths = messages.flatMap(({ attachments }) =>
    attachments.flatMap(({ file_path }) => (file_path?.endsWith(".png") ? file_path : [])),
  );
  // Old captures are removed; the text still names them.
  const files = await Promise.allSettled(paths.slice(0, MAX_IMAGES).map((path) => Bun.file(path).bytes()));
  return files.flatMap((file) =>
    file.status === "fulfilled" ? { mimeType: "image/png" as const, base64: file.value.toBase64() } : [],
  );
}
