import type { ResponsiveIssue, ResponsiveRequest } from "../../protocol/responsive.ts";
import { HOST_KEY, type PageHost, UI_TAG } from "../host.ts";
import { QUIET } from "../quiet.ts";

/** Checks the page in a hidden frame of this tab, which has the user's session. Null if it cannot be framed. */
export async function checkInFrame(request: ResponsiveRequest): Promise<ResponsiveIssue[] | null> {
  const { url, width, height, timeoutMs } = request;
  const frame = Object.assign(document.createElement("iframe"), { src: url, inert: true });
  frame.setAttribute(QUIET, "");
  // A scrollbar would take its width from the layout.
  frame.setAttribute("scrolling", "no");
  // It may not navigate the tab, nor open dialogs or windows.
  frame.sandbox.add("allow-scripts", "allow-same-origin");
  frame.style.cssText = `position:fixed;top:0;left:0;width:${width}px;height:${height}px;border:0;opacity:0;pointer-events:none`;
  const holder = document.createElement(UI_TAG);
  holder.attachShadow({ mode: "closed" }).append(frame);
  let timer: number | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(
      () => reject(new Error(`${url} was not ready within ${timeoutMs} ms. Raise timeout.`)),
      timeoutMs,
    );
  });
  const run = async (): Promise<ResponsiveIssue[] | null> => {
    await new Promise((resolve) => frame.addEventListener("load", resolve));
    const host: PageHost | undefined = frame.contentDocument
      ? Reflect.get(frame.contentWindow ?? {}, HOST_KEY)
      : undefined;
    return host ? (await host.load<typeof import("./check.ts")>("responsive")).check(request) : null;
  };
  document.documentElement.append(holder);
  return Promise.race([run(), late]).finally(() => {
    clearTimeout(timer);
    holder.remove();
  });
}
