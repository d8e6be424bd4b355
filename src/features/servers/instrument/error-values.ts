import { join } from "node:path";
import type { TimelineEvent } from "../../../core/timeline/events.ts";
import { MASK } from "../../../core/timeline/masking.ts";
import { Ring } from "../../../core/timeline/ring.ts";
import type { Timeline } from "../../../core/timeline/timeline.ts";
import { maskVariables } from "../../../core/timeline/value-preview.ts";
import type { Report } from "../../../preload/protocol.ts";

export type Thrown = Extract<Report, { type: "thrown" }>;

const KEPT = 100;
/** How long after its throw an error may be printed. Next.js first maps its stack. */
const PRINTED_WITHIN_MS = 15_000;
/** How long after the print its values may come, since the two take different ways. */
const REPORTED_WITHIN_MS = 2000;
const COMPARED_LENGTH = 60;

function squeeze(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** Whether the printed error is the thrown one. Each side may have masked or cut its text. */
export function isSameError(
  { data }: Pick<TimelineEvent<"alert">, "data">,
  { name, message, site }: Thrown,
): boolean {
  const printed = squeeze(data.text);
  const start = squeeze(message.split(/\n|…|[=:]/)[0]?.split(MASK)[0] ?? "").slice(0, COMPARED_LENGTH);
  const hasText = start.length > 3 ? printed.includes(start) : name !== "" && printed.includes(name);
  if (!hasText || !data.frame?.line || data.frame.module) return hasText;
  // The same message may be thrown by several lines. A built file's lines cannot be compared.
  const printedFile = data.frame.file.replaceAll("\\", "/");
  return !printedFile.endsWith(site.file) || data.frame.line === site.line;
}

/** Gives each error that a process prints the variables that its preload read when it was thrown. */
export class ErrorValues {
  readonly #thrown = new Ring<{ thrown: Thrown; time: number; isUsed: boolean }>(KEPT);
  readonly #waiting = new Ring<TimelineEvent<"alert">>(KEPT);

  constructor(private readonly timeline: Timeline) {}

  thrown(thrown: Thrown): void {
    const time = Date.now();
    const alert = [...this.#waiting.newestFirst()].findLast(
      (one) => !one.data.values && time - one.time < REPORTED_WITHIN_MS && isSameError(one, thrown),
    );
    if (alert) this.#complete(alert, thrown);
    this.#thrown.push({ thrown, time, isUsed: alert !== undefined });
  }

  printed(alert: TimelineEvent<"alert">): void {
    if (alert.data.values) return;
    const fitting = [...this.#thrown.newestFirst()].filter(
      ({ thrown, time }) => alert.time - time < PRINTED_WITHIN_MS && isSameError(alert, thrown),
    );
    // The newest: an earlier one may have been caught, and never printed.
    const match = fitting.find(({ isUsed }) => !isUsed);
    if (match) {
      match.isUsed = true;
      this.#complete(alert, match.thrown);
    } else this.#waiting.push(alert);
  }

  #complete(alert: TimelineEvent<"alert">, { values, site, inTemplate }: Thrown): void {
    alert.data.values = maskVariables(values);
    this.timeline.revised();
    if (!inTemplate) return;
    alert.data.frame = { file: join(alert.source.project, site.file), line: site.line };
    this.timeline.amend(alert, {});
  }
}
