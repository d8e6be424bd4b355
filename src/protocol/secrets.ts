/** Masks what must not reach an agent's context: credentials in headers, URLs and bodies. */

export const MASK = "[redacted]";

const SECRET_NAME =
  /password|passwd|passphrase|(?:^pass|pwd|secret|token|apikey|accesskey|secretkey|privatekey|devtoolkey|authorization|credentials?|cookie|sessionid|signature|jwt|cvv|cvc|cardnumber|^otp)\d?$/;
const URL_HEADERS = ["referer", "location", "content-location"];

// Bodies are cut at a limit, so these read text that need not be whole. Each repetition is bounded or linear.
const JSON_FIELD = /"([\w.$[\]-]{1,80})"(\s*:\s*)("(?:[^"\\]|\\.)*"?|-?\d[\d.]*|\[[^[\]{}]*\]?)/g;
const FORM_FIELD = /(^|[?&#;])([\w.%[\]-]{1,80})=([^&#\s]*)/g;
const MULTIPART_FIELD = /(; name="([^"\r\n]{1,80})"\r\n(?:[^\r\n]+\r\n){0,4}\r\n)[^\r]*/g;
const HTML_FIELD = /<(?:input|meta)\s[^<>]{1,2000}/gi;
const HTML_VALUE = /(\s(?:value|content)=)(?:"[^"]*"?|'[^']*'?|\S+)/i;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name.toLowerCase().replace(/%5[bd]|[^a-z0-9]/g, ""));
}

export function maskUrl(url: string): string {
  if (!/[=@]/.test(url)) return url;
  return maskForm(url.replace(/^(\w+:\/\/[^/:@]*:)[^/@]*@/, `$1${MASK}@`));
}

export function maskHeaders(headers: Record<string, string>): Record<string, string> {
  const masked = Object.entries(headers).map(([name, value]) => {
    if (isSecretName(name)) return [name, MASK];
    return [name, URL_HEADERS.includes(name.toLowerCase()) ? maskUrl(value) : value];
  });
  return Object.fromEntries(masked);
}

export function maskBody(body: string, contentType: string = ""): string {
  if (/javascript|css/i.test(contentType)) return body;
  if (/multipart/i.test(contentType)) {
    return maskJson(
      body.replace(MULTIPART_FIELD, (all, head, name) => (isSecretName(name) ? head + MASK : all)),
    );
  }
  if (/html/i.test(contentType)) return maskJson(body.replace(HTML_FIELD, maskHtmlField));
  return /^\s*[[{]/.test(body) ? maskJson(body) : maskJson(maskForm(body));
}

/** A copy of a JSON value with its secret fields masked. */
export function maskValue(value: unknown): unknown {
  const json = JSON.stringify(value, (name, inner) =>
    isSecretName(name) && typeof inner !== "boolean" ? MASK : inner,
  );
  return json === undefined ? undefined : JSON.parse(json);
}

function maskJson(text: string): string {
  return text.replace(JSON_FIELD, (all, name, colon) =>
    isSecretName(name) ? `"${name}"${colon}"${MASK}"` : all,
  );
}

function maskForm(text: string): string {
  return text.replace(FORM_FIELD, (all, before, name, value) =>
    value && isSecretName(name) ? `${before}${name}=${MASK}` : all,
  );
}

function maskHtmlField(tag: string): string {
  const names = [...tag.matchAll(/\s(?:name|type)=["']?([^"'\s]+)/gi)];
  return names.some(([, name = ""]) => isSecretName(name)) ? tag.replace(HTML_VALUE, `$1"${MASK}"`) : tag;
}
