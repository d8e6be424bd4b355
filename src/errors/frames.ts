import { parseStack } from "error-stack-parser-es/lite";

/** A position in a script as it ran. Lines and columns count from 1. */
export interface Frame {
  url: string;
  line: number;
  column: number;
}

const MAX_FRAMES = 30;
const NOT_APPLICATION =
  /node_modules|\/__devtool_|^node:|^\w+-extension:|\/@(?:vite|react-refresh|id)\b|\[turbopack\]|\/webpack\/(?:bootstrap|runtime)|\/turbopack-|<anonymous>/;

export function isApplicationCode(address: string): boolean {
  return !NOT_APPLICATION.test(address);
}

/** The frames of a stack from Chromium, Firefox or Safari that may be the app's own. */
export function framesOf(stack: string): Frame[] {
  // Firefox marks where a stack crossed an await, and the parser would read that as part of a name.
  const parsed = parseStack(stack.replace(/^[\w ]+\*/gm, ""), { allowEmpty: true });
  return parsed
    .flatMap(({ file, line, col }) => (file && line ? [{ url: file, line, column: col ?? 1 }] : []))
    .filter(({ url }) => isApplicationCode(url))
    .slice(0, MAX_FRAMES);
}
