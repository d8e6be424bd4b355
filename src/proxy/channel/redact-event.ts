import type { PageEvent } from "../../protocol/channel.ts";
import { isSecretName, MASK, maskBody, maskUrl, maskValue } from "../../protocol/secrets.ts";

/** Masks the secrets in an event of the page's, in place. The page itself withholds passwords. */
export function redactEvent(event: PageEvent): void {
  event.url = maskUrl(event.url);
  switch (event.type) {
    case "custom":
      event.data.data = maskValue(event.data.data);
      event.data.message = maskBody(event.data.message);
      break;
    case "error":
      event.data.message = maskBody(event.data.message);
      event.data.stack &&= maskBody(event.data.stack);
      event.data.source &&= maskUrl(event.data.source);
      break;
    case "http":
      event.data.response_body = maskBody(event.data.response_body);
      break;
    case "trace":
      event.data.subject = (event.data.about === "request" ? maskUrl : maskBody)(event.data.subject);
      event.data.after_request &&= maskUrl(event.data.after_request);
      break;
    case "performance":
      for (const resource of event.data.resources) resource.name = maskUrl(resource.name);
      break;
    case "mutation": {
      const { attribute } = event.data;
      if (!attribute) break;
      const mask = isSecretName(attribute.name) ? (): string => MASK : maskUrl;
      attribute.old_value &&= mask(attribute.old_value);
      attribute.new_value &&= mask(attribute.new_value);
      break;
    }
    case "interaction": {
      const { data } = event;
      const isField = data.control?.role === "textbox" || data.control?.role === "searchbox";
      if (
        !isField ||
        ![data.control?.field, data.control?.name, data.target.id].some((name) => isSecretName(name ?? ""))
      )
        break;
      if (data.key?.length === 1) data.key = undefined;
      if (data.value !== undefined) Object.assign(data, { value: MASK, masked: true });
      break;
    }
  }
}
