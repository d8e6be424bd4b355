import { type Browser, connect, type LaunchOptions, launch } from "puppeteer-core";
import { makeFolder } from "../../platform/paths.ts";
import { Failure, messageOf } from "../../protocol/failure.ts";
import { oneLine } from "../../protocol/text.ts";
import { findBrowser, HOW_TO_GET_A_BROWSER } from "../locate.ts";

export interface LaunchRequest {
  env: Record<string, string | undefined>;
  profile: string;
  headed: boolean;
}

/** Beyond puppeteer's own flags, which already turn off sync, metrics and background networking. */
const NO_CALLS_HOME = [
  "--disable-component-update",
  "--disable-domain-reliability",
  "--no-pings",
  // Two services have no switch. Port 9 is one to which Chromium refuses to connect.
  "--component-updater=url-source=http://127.0.0.1:9",
  "--gaia-url=http://127.0.0.1:9",
  "--disable-features=AutofillServerCommunication,NetworkTimeServiceQuerying,PasswordLeakDetection,HttpsUpgrades",
];

/** Puppeteer carries the connection; agnt attaches to pages itself, so that a hung one cannot stall another. */
const BARE: LaunchOptions = {
  defaultViewport: null,
  targetFilter: (target) => target.type() === "browser",
  protocolTimeout: 0,
};

export async function openBrowser({ env, profile, headed }: LaunchRequest): Promise<Browser> {
  if (env.AGNT_CDP_URL) return attach(env.AGNT_CDP_URL);
  const executablePath = findBrowser(env);
  if (!executablePath) {
    const cause = env.AGNT_CHROME
      ? `AGNT_CHROME is ${env.AGNT_CHROME}, which is not a program`
      : "No browser was found";
    throw new Failure(`${cause}. ${HOW_TO_GET_A_BROWSER}`);
  }
  const start = (userDataDir?: string): Promise<Browser> =>
    launch({
      ...BARE,
      ...{ executablePath, env, userDataDir, headless: !headed },
      // Chromium exits when its pipe closes, so it cannot outlive the daemon, however that ends.
      pipe: true,
      waitForInitialPage: false,
      ...{ handleSIGINT: false, handleSIGTERM: false, handleSIGHUP: false },
      args: [
        ...NO_CALLS_HOME,
        "--allow-insecure-localhost",
        "--disable-back-forward-cache",
        "--hide-crash-restore-bubble",
        "--window-size=1280,860",
        ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
      ],
    });
  makeFolder(profile);
  // The profile is locked while another agnt, such as one in legacy mode, has it open.
  return start(profile)
    .catch(() => start())
    .catch((error) => {
      throw new Failure(
        `${executablePath} did not start (${oneLine(messageOf(error), 300)}). ${HOW_TO_GET_A_BROWSER}`,
      );
    });
}

export function requireDisplay(env: LaunchRequest["env"]): void {
  if (process.platform !== "linux" || env.DISPLAY || env.WAYLAND_DISPLAY || env.AGNT_CDP_URL) return;
  throw new Failure(
    "A window needs a display, and DISPLAY is not set. Run agnt browser start --headed from a desktop terminal.",
  );
}

async function attach(url: string): Promise<Browser> {
  const address = /^wss?:/.test(url) ? { browserWSEndpoint: url } : { browserURL: url };
  return connect({ ...BARE, ...address }).catch((error) => {
    // The rest of a remote browser's URL often holds its key.
    const where = URL.parse(url)?.host || "that address";
    const cause = oneLine(messageOf(error?.error ?? error).replaceAll(url, where), 200);
    throw new Failure(
      `No browser answers at ${where}, which AGNT_CDP_URL names (${cause}). ` +
        "Start one with --remote-debugging-port, or unset AGNT_CDP_URL.",
    );
  });
}
