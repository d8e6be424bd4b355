import type { EventLog } from "../timeline/event-log.ts";
import { LineReader } from "./line-reader.ts";
import type { Stream } from "./output.ts";
import type { ProcessSpec } from "./record.ts";
import { UrlTracker } from "./urls.ts";
import { compilePattern, type UserPattern } from "./user-pattern.ts";

/** How long a line must stay unfinished to be taken as it is. */
const UNFINISHED_MS = 400;
const URL_GROUP = String.raw`(?P<url>(?:https?://)?[\w.\[\]:-]+:\d+[^\s"'<>()]*|https?://[^\s"'<>()]+)`;

export interface WatchRules {
  urlMatchers: UserPattern[];
}

export function compileUrlMatcher(source: string): Promise<UserPattern> {
  return compilePattern(
    "url-matchers",
    source.replace("{url}", () => URL_GROUP),
  );
}

export async function compileRules({ urlMatchers = [] }: ProcessSpec): Promise<WatchRules> {
  return { urlMatchers: await Promise.all(urlMatchers.map(compileUrlMatcher)) };
}

/** Reads one run's output for URLs and errors, and hands each line on. */
export class OutputWatch {
  readonly #tracker: UrlTracker;
  readonly #readers: Record<Stream, LineReader>;

  constructor(
    rules: WatchRules,
    _cwd: string,
    _events: EventLog,
    private readonly onLine: (line: string) => void,
  ) {
    this.#tracker = new UrlTracker(rules.urlMatchers);
    this.#readers = { stdout: this.#reader(), stderr: this.#reader() };
  }

  get urls(): string[] {
    return this.#tracker.urls;
  }

  push(stream: Stream, chunk: Buffer): void {
    this.#readers[stream].push(chunk);
  }

  flush(): void {
    for (const reader of Object.values(this.#readers)) reader.flush();
  }

  #reader(): LineReader {
    let waiting: Timer | undefined;
    return new LineReader({
      line: (text) => {
        this.#tracker.line(text);
        this.onLine(text);
      },
      caughtUp: (unfinished) => {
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
