import { messageOf, UsageFailure } from "../protocol/failure.ts";

/** A regular expression from a user or a model. */
export interface UserPattern {
  test(line: string): boolean;
  /** What the named group matched. */
  group(line: string, name: string): string | undefined;
}

export async function compilePattern(parameter: string, source: string): Promise<UserPattern> {
  try {
    const compiled = new RegExp(source);
    return {
      test: (line) => compiled.test(line),
      group: (line, name) => compiled.exec(line)?.groups?.[name],
    };
  } catch (error) {
    throw new UsageFailure(`${parameter} is not a regular expression (${messageOf(error)}).`);
  }
}
