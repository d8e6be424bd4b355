import { afterAll, expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { LINUX, UserMachine } from "../../support/machine.ts";
import { SERVER_JS } from "../../support/processes.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { eventually, until } from "../../support/until.ts";
import { Site } from "./support.ts";

const site = new Site();
afterAll(() => site.stop());

function writeProgram(path: string, script: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

async function doctorOn(box: Sandbox, env: Record<string, string> = {}) {
  const { checks } = JSON.parse((await box.cli(["doctor", "--json"], { env })).stdout);
  return checks.find(({ name }) => name === "browser");
}

test("while another agnt has the profile open, the call that starts the browser and status say that it is temporary", async () => {
  await using box = new Sandbox();
  expect((await box.json(["browser", "start"])).notes).toEqual([]);
  const temp = join(box.root, "temp");
  mkdirSync(temp);
  const profiles = () => readdirSync(temp).filter((name) => name.startsWith("agnt-profile"));
  const legacy = await box.mcp(["--legacy"], { env: { TMPDIR: temp } });
  const navigate = async () =>
    JSON.stringify((await legacy.call("browser", { action: "navigate", url: "about:blank" })).content);
  expect(await navigate()).toContain("profile is temporary");
  expect(await navigate()).not.toContain("temporary");
  expect(await legacy.text("browser", { action: "status" })).toContain("profile is temporary");
  expect(profiles()).toHaveLength(1);
  await legacy.text("browser", { action: "stop" });
  expect(profiles()).toEqual([]);
});

test.if(LINUX)(
  "a normal user without a sandbox gets Chromium's reason, and only they can turn it off",
  async () => {
    await using box = new UserMachine();
    // These leave Chromium as it is in a container that allows no user namespaces.
    const AGNT_CHROME_FLAGS = "--disable-namespace-sandbox --disable-setuid-sandbox";
    const { code, stderr } = await box.cli(["browser", "start"], { env: { AGNT_CHROME_FLAGS } });
    expect(code).toBe(1);
    expect(stderr).toMatch(/did not start \("No usable sandbox".*AGNT_CHROME_FLAGS=--no-sandbox/);
    expect(await doctorOn(box, { AGNT_CHROME_FLAGS })).toMatchObject({
      status: "problem",
      found: expect.stringContaining("No usable sandbox"),
      fix: expect.stringContaining("chromium-sandbox"),
    });

    const env = { AGNT_CHROME_FLAGS: `${AGNT_CHROME_FLAGS} --no-sandbox --user-agent="My Agent"` };
    await box.json(["browser", "navigate", site.page("")], { env });
    expect((await box.json(["browser", "eval", "navigator.userAgent"])).result).toBe("My Agent");
  },
);

test("the next browser takes over from one that does not start, in a profile of its own", async () => {
  await using box = new Sandbox();
  const bin = join(box.root, "bin");
  const missing = "error while loading shared libraries: libnss3.so: cannot open shared object file";
  writeProgram(join(bin, "google-chrome"), `echo 'chrome: ${missing}' >&2; exit 127`);
  symlinkSync(box.env.AGNT_CHROME, join(bin, "google-chrome-stable"));
  const env = { AGNT_CHROME: "", PATH: `${bin}:${box.env.PATH}` };
  const { code, stderr } = await box.cli(["browser", "navigate", site.page("")], { env });
  expect(code).toBe(0);
  expect(stderr).toContain(
    `google-chrome did not start ("${missing}", exit code 127), so ${bin}/google-chrome-stable runs`,
  );
  expect(await doctorOn(box, env)).toMatchObject({ status: "note", fix: expect.stringContaining("libnss3") });
  await box.json(["browser", "stop"]);
  const profiles = join(box.state, "profiles");
  expect(readdirSync(profiles).filter((name) => readdirSync(join(profiles, name)).length > 0)).toEqual([
    expect.stringMatching(/-chrome$/),
  ]);

  const named = await box.cli(["browser", "start"], { env: { ...env, AGNT_CHROME: "google-chrome" } });
  expect(named).toMatchObject({ code: 1, stderr: expect.stringMatching(/libnss3.*Install that library/) });
});

test("doctor opens a page in the browser", async () => {
  await using box = new Sandbox();
  expect(await doctorOn(box)).toMatchObject({ status: "ok", found: expect.stringMatching(/^Chrome\/\d+/) });
  expect(await doctorOn(box, { AGNT_CHROME_FLAGS: "--renderer-cmd-prefix=false" })).toMatchObject({
    status: "problem",
    found: expect.stringContaining("cannot run a page"),
  });
});

// Neither snapd nor Flatpak runs here. Each stand-in is the real Chromium behind a launcher of the same shape,
// which refuses a profile outside the package's own folder.
test.if(LINUX).each([
  ["Snap", "snap/chromium/common", "snap", (root: string) => `exec ${root}/snap/bin/chromium "$@"`],
  [
    "Flatpak",
    ".var/app/org.chromium.Chromium",
    "flatpak",
    (root: string) => `exec ${root}/flatpak run --branch=stable --arch=x86_64 org.chromium.Chromium "$@"`,
  ],
])("a %s keeps its profile and downloads in ~/%s", async (_, own, runner, launcher) => {
  await using box = new Sandbox();
  const folder = join(box.home, own);
  writeProgram(
    join(box.root, runner === "snap" ? "snap/bin/chromium" : "flatpak"),
    `${runner === "flatpak" ? "shift 4" : ""}
    case "$*" in *--user-data-dir=${folder}/*) exec ${box.env.AGNT_CHROME} "$@" ;; esac
    echo 'Failed to create SingletonLock: Permission denied (13)' >&2; exit 21`,
  );
  box.env.AGNT_CHROME = join(box.root, "launcher");
  writeProgram(box.env.AGNT_CHROME, launcher(box.root));

  const url = site.page(`<a download="list.txt" href="data:,ferns">Save</a>`);
  await box.json(["browser", "navigate", url]);
  await box.json(["browser", "eval", `document.cookie = "user=kim; max-age=9999"`]);
  await box.json(["browser", "click", "--name", "Save"]);
  const downloads = await until(
    () => [...new Bun.Glob("**/agnt/downloads/*/list.txt").scanSync({ cwd: folder, absolute: true })][0],
  );
  await eventually(() =>
    expect(
      readdirSync(dirname(downloads)).map((name) => readFileSync(join(dirname(downloads), name), "utf8")),
    ).toEqual(["ferns"]),
  );
  await box.json(["browser", "stop"]);
  await box.json(["browser", "navigate", url]);
  expect((await box.json(["browser", "eval", "document.cookie"])).result).toBe("user=kim");
  expect((await box.json(["browser", "status"])).notes).toEqual([]);
  expect(existsSync(join(box.state, "profiles"))).toBe(false);
  expect((await doctorOn(box)).status).toBe("ok");
});

test("an agent's run starts the browser ahead in a project with pages, and not in one without", async () => {
  await using api = new Sandbox();
  await using web = new Sandbox();
  web.write({ "views/home.ejs": "<h1>Home</h1>" });
  const serve = async (box: Sandbox) => {
    box.write({ "server.js": SERVER_JS });
    const agent = await box.mcp();
    await agent.json("run", { id: "dev", raw: true, command: "node", args: ["server.js"] });
    return async () => (await agent.json("browser", { action: "status", raw: true })).running;
  };
  const [runsForApi, runsForWeb] = [await serve(api), await serve(web)];
  await until(runsForWeb);
  expect(await runsForApi()).toBe(false);
  expect(existsSync(join(api.state, "profiles"))).toBe(false);
});
