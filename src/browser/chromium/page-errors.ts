import type { Protocol } from "puppeteer-core";
import type { EventData } from "../../protocol/events.ts";
import { maskBody } from "../../protocol/secrets.ts";
import { clip } from "../../protocol/text.ts";

/** The debugger's accounts of errors, as the events that the injected script would have sent. */

const MAX_STACK = 10 * 1024;
const MAX_MESSAGE = 2000;
const FRAMES = /\n\s+at /;

export function fromException(details: Protocol.Runtime.ExceptionDetails): EventData["error"] {
  const { text, exception, url, lineNumber, columnNumber, stackTrace } = details;
  const thrown = exception ? textOf(exception) : text.replace(/^Uncaught (?:\(in promise\) )?/, "");
  return {
    ...withStack(thrown, stackTrace),
    kind: text.includes("(in promise)") ? "rejection" : "exception",
    source: url ?? stackTrace?.callFrames[0]?.url,
    lineno: lineNumber + 1,
    colno: columnNumber + 1,
  };
}

export function fromConsole({
  args,
  stackTrace,
}: Protocol.Runtime.ConsoleAPICalledEvent): EventData["error"] {
  const [first = "Assertion failed", ...rest] = args.map((arg) => textOf(arg).split(FRAMES)[0] ?? "");
  const filled = first.replace(/%[sdifoOc]/g, (mark) => {
    const value = rest.shift() ?? "";
    return mark === "%c" ? "" : value;
  });
  const message = clip([filled, ...rest].join(" ").trim(), MAX_MESSAGE);
  const error = args.find(({ subtype }) => subtype === "error");
  return { kind: "console", message, stack: withStack(error ? textOf(error) : message, stackTrace).stack };
}

function withStack(thrown: string, trace?: Protocol.Runtime.StackTrace): { message: string; stack?: string } {
  const message = clip(thrown.split(FRAMES)[0] ?? "", MAX_MESSAGE);
  const ownFrames = thrown.search(FRAMES);
  const frames = ownFrames >= 0 ? thrown.slice(ownFrames + 1) : formatStack(trace);
  return { message, stack: frames && `${message}\n${frames.slice(0, MAX_STACK)}` };
}

function textOf({ value, description, preview, subtype, type }: Protocol.Runtime.RemoteObject): string {
  if (!preview || subtype === "error") return description ?? (type === "undefined" ? type : String(value));
  const fields = preview.properties.map(({ name, value }) =>
    subtype === "array" ? value : `${name}: ${value}`,
  );
  return maskBody(subtype === "array" ? `[${fields.join(", ")}]` : `{${fields.join(", ")}}`);
}

export function formatStack(trace: Protocol.Runtime.StackTrace | undefined): string | undefined {
  const lines = trace?.callFrames.map(({ functionName, url, lineNumber, columnNumber }) => {
    const place = `${url}:${lineNumber + 1}:${columnNumber + 1}`;
    return functionName ? `    at ${functionName} (${place})` : `    at ${place}`;
  });
  return lines?.join("\n").slice(0, MAX_STACK) || undefined;
}
