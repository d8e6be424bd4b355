import type { ErrorFeed } from "../errors/feed.ts";
import { framesOf, isApplicationCode } from "../errors/frames.ts";
import { findSource } from "../errors/project-files.ts";
import type { SourceClue } from "../protocol/inbox.ts";

export interface Origin {
  component?: string;
  source?: string;
}

/** The first clue that leads into the project. An element of a library is told by where the project uses it. */
export async function originOf(errors: ErrorFeed, project: string, clues: SourceClue[]): Promise<Origin> {
  for (const clue of clues) {
    const source = await sourceOf(errors, project, clue).catch(() => undefined);
    if (source) return { component: clue.component, source };
  }
  return { component: clues[0]?.component };
}

async function sourceOf(
  errors: ErrorFeed,
  project: string,
  { stack, file, line }: SourceClue,
): Promise<string | undefined> {
  if (file) {
    const found = isApplicationCode(file) ? await findSource(project, file) : undefined;
    return found && [found, line].filter(Boolean).join(":");
  }
  // The first frame is React's own, and the second is where the element was written.
  const frames = stack?.split("\n").filter((frame) => /:\d+:\d+\)?$/.test(frame)) ?? [];
  const [frame] = framesOf(frames[1] ?? "");
  const location = frame && (await errors.locate(project, frame));
  return location?.mapped ? `${location.file}:${location.line}` : undefined;
}
