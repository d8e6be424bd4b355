import type { EventLog } from "../timeline/event-log.ts";
import type { Pattern } from "./alerts/pattern.ts";
import { type AlertRules, AlertScanner } from "./alerts/scanner.ts";
import { LineReader } from "./line-reader.ts";
import type { Stream } from "./output.ts";
import type { AlertSettings, ProcessSpec } from "./record.ts";
import { announcesUrl, UrlTracker } from "./urls.ts";
import { compilePattern, type UserPattern } from "./user-pattern.ts";

/** How long a line must stay unfinished to be taken as it is. */
const UNFINISHED_MS = 400;
const URL_GROUP = String.raw`(?<url>https?://[^\s"'<>()]+|[\w.\[\]:-]+:\d+)`;

export interface WatchRules extends AlertRules {
  urlMatchers: UserPattern[];
}

export function compileUrlMatcher(source: string): Promise<UserPattern> {
  return compilePattern(
    "url-matchers",
    source.replace("{url}", () => URL_GROUP),
  );
}

async function compileAlert({ id, pattern, severity }: AlertSettings["patterns"][number]): Promise<Pattern> {
  const opens = await compilePattern(`The pattern of ${id}`, pattern);
  return { id, opens, read: ([line = ""]) => ({ category: id, message: line, severity }) };
}

export async function compileRules({ urlMatchers = [], alerts }: ProcessSpec): Promise<WatchRules> {
  return {
    urlMatchers: await Promise.all(urlMatchers.map(compileUrlMatcher)),
    custom: await Promise.all((alerts?.patterns ?? []).map(compileAlert)),
    disabled: alerts?.disable ?? [],
  };
}

/** Reads one run's output for URLs and errors, and hands each line on. */
export class OutputWatch {
  readonly alerts: AlertScanner;
  readonly #tracker: UrlTracker;
  readonly #readers: Record<Stream, LineReader>;

  constructor(
    rules: WatchRules,
    cwd: string,
    events: EventLog,
    private readonly onLine: (line: string) => void,
  ) {
    this.alerts = new AlertScanner(rules, cwd, events);
    this.#tracker = new UrlTracker(rules.urlMatchers);
    this.#readers = { stdout: this.#reader("stdout"), stderr: this.#reader("stderr") };
  }

  get urls(): string[] {
    return this.#tracker.urls;
  }

  push(stream: Stream, chunk: Buffer): void {
    this.#readers[stream].push(chunk);
  }

  async flush(): Promise<void> {
    await Promise.all(Object.values(this.#readers).map((reader) => reader.flush()));
    this.alerts.end();
  }

  #reader(stream: Stream): LineReader {
    let waiting: Timer | undefined;
    return new LineReader({
      line: (text) => {
        this.alerts.line(stream, text);
        if (this.#tracker.line(text) || announcesUrl(text)) this.alerts.serving();
        this.onLine(text);
      },
      caughtUp: (unfinished) => {
        this.alerts.paused(stream);
        clearTimeout(waiting);
        if (!unfinished) return;
        waiting = setTimeout(() => {
          this.#tracker.unfinished(unfinished);
          this.onLine(unfinished);
        }, UNFINISHED_MS);
      },
    });
  }
}
