import type { Site } from "../timeline/kinds/runtime.ts";
import { filesWhere, readProjectFile } from "./project-files.ts";

export const TEMPLATE = /\.(?:html?|jinja2?|j2|njk|erb|ejs|hbs|php|twig|tmpl|gohtml|heex|cshtml)$/;
/** A copy of a template would make its lines ambiguous. */
const COPIED = /(?:^|\/)(?:vendor|storage|tmp|dist|build|_build|_site|coverage|htmlcov)\//;
const MAX_TEMPLATES = 500;

/** The project's files that a server may make HTML from. */
export async function* templatesOf(project: string): AsyncGenerator<{ file: string; source: string }> {
  const files = await filesWhere(project, (name) => TEMPLATE.test(name));
  for (const file of files.filter((path) => !COPIED.test(path)).slice(0, MAX_TEMPLATES))
    yield { file, source: (await readProjectFile(project, file)) ?? "" };
}

/** The line that has `text` as an attribute's value. Nothing, unless there is just one. */
export async function findInTemplates(project: string, text: string): Promise<Site | undefined> {
  const found: Site[] = [];
  for await (const { file, source } of templatesOf(project))
    for (const [at, line] of source.split("\n").entries())
      if (line.includes(`="${text}"`) || line.includes(`='${text}'`)) found.push({ file, line: at + 1 });
  return found.length === 1 ? found[0] : undefined;
}

const PLACEHOLDER = /\{\{.*?\}\}|\{%.*?%\}|\{!!.*?!!\}|<%.*?%>|<\?.*?(?:\?>|$)/;
const CONTEXT_LINES = [-3, -2, -1, 1, 2, 3];
const MIN_TELLING_LENGTH = 6;

/** Whether a template's line could have made a page's, whatever its placeholders became. */
function couldMake(written: string | undefined, served: string | undefined): boolean {
  const parts = written?.trim().split(PLACEHOLDER) ?? [];
  const [first = "", text = ""] = [parts[0], served?.trim()];
  if (parts.join("").trim() === "" || !text.startsWith(first)) return false;
  if (parts.length === 1) return text === first;
  let from = 0;
  const isInOrder = parts.every((part) => {
    const at = text.indexOf(part, from);
    from = at + part.length;
    return at >= 0;
  });
  return isInOrder && text.endsWith(parts.at(-1) ?? "");
}

/** The line of a template or an HTML file that made a line of a page. Nothing, unless one fits better than all others. */
export async function findPageLine(
  project: string,
  page: string,
  line: number,
  column: number,
): Promise<(Site & { column?: number; text: string }) | undefined> {
  const served = page.split("\n", line + 3);
  const wanted = served[line - 1] ?? "";
  const found: (Site & { text: string; score: number })[] = [];
  for await (const { file, source } of templatesOf(project)) {
    const lines = source.replace(/^\ufeff/, "").split("\n");
    for (const [at, text] of lines.entries()) {
      if (!couldMake(text, wanted)) continue;
      const score = CONTEXT_LINES.filter((by) => couldMake(lines[at + by], served[line - 1 + by])).length;
      const isTelling = text.split(PLACEHOLDER).join("").trim().length >= MIN_TELLING_LENGTH;
      if (isTelling || score > 1) found.push({ file, line: at + 1, text, score });
    }
  }
  const [best, second] = found.sort((a, b) => b.score - a.score);
  if (!best || best.score === second?.score) return undefined;
  const isAsWritten = best.text.slice(0, column) === wanted.slice(0, column) && column <= wanted.length;
  return { file: best.file, line: best.line, text: best.text, column: isAsWritten ? column : undefined };
}
