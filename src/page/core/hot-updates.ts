import { intercept, quietly } from "./natives.ts";

/** What Vite, Next.js and webpack print when a hot update has been applied. */
const APPLIED = /^\[(?:vite\] hot updated|Fast Refresh\] done|HMR\] (?:App is up to date|Updated modules))/;
/** Vite goes on to call such an update applied. */
const FAILED = /^\[vite\] Failed to reload (\S+)\. /;

/** Calls back when the dev server has replaced some of the page's code. */
export function watchHotUpdates(onUpdate: (cause: "rebuild" | "hot-update") => void): void {
  const failed = new Set<string | undefined>();
  for (const level of ["debug", "log", "info", "error"] as const) {
    intercept(console, level, (original, self, args) => {
      const [first, second] = args;
      if (typeof first === "string" && first[0] === "[") {
        const line = `${first} ${quietly(() => `${second}`)}`;
        if (FAILED.test(line)) failed.add(FAILED.exec(line)?.[1]);
        else if (APPLIED.test(line) && !failed.delete(line.split(" ")[3]))
          onUpdate(first.startsWith("[Fast") ? "rebuild" : "hot-update");
      }
      return original.apply(self, args);
    });
  }
}

/** An edit leads to these, whatever the user did last. */
export function isAboutHotUpdate(message: string): boolean {
  return /^\[(?:vite|Fast Refresh|HMR)\]/.test(message);
}
