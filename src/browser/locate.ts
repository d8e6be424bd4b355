import { existsSync } from "node:fs";
import { join } from "node:path";

type Environment = Record<string, string | undefined>;

const COMMANDS = [
  "google-chrome",
  "google-chrome-stable",
  "chromium",
  "chromium-browser",
  "chrome",
  "microsoft-edge",
  "brave-browser",
];
const MAC_APPS = ["Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"];
const WINDOWS_APPS = [
  "Google/Chrome/Application/chrome.exe",
  "Chromium/Application/chrome.exe",
  "Microsoft/Edge/Application/msedge.exe",
];
const LINUX_PLACES = ["/opt/google/chrome/chrome", "/usr/bin/chromium", "/snap/bin/chromium"];

export const HOW_TO_GET_A_BROWSER =
  "Install Chrome or Chromium (apt install chromium, or brew install --cask google-chrome), " +
  "set AGNT_CHROME to its path, or set AGNT_CDP_URL to a running one.";

/** The Chromium-based browser to launch. One named by `AGNT_CHROME` is never swapped for another. */
export function findBrowser(env: Environment): string | undefined {
  const onPath = (command: string): string | undefined => Bun.which(command, { PATH: env.PATH }) ?? undefined;
  if (env.AGNT_CHROME) return onPath(env.AGNT_CHROME);
  return [...COMMANDS.map(onPath), ...usualPlaces(env)].find((path) => path && existsSync(path));
}

function usualPlaces(env: Environment): string[] {
  const macFolders = ["/Applications", join(env.HOME ?? "/", "Applications")];
  const windowsFolders = [env.PROGRAMFILES, env["PROGRAMFILES(X86)"], env.LOCALAPPDATA];
  return [
    ...LINUX_PLACES,
    ...MAC_APPS.flatMap((app) => macFolders.map((folder) => join(folder, `${app}.app/Contents/MacOS`, app))),
    ...WINDOWS_APPS.flatMap((app) => windowsFolders.flatMap((folder) => (folder ? join(folder, app) : []))),
  ];
}
