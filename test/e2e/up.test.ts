import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startServices } from "../../src/apps/daemon/services.ts";
import { statePaths } from "../../src/lib/platform/paths.ts";
import { answers, SERVER_JS } from "../support/processes.ts";
import { Sandbox } from "../support/sandbox.ts";
import { eventually } from "../support/until.ts";

const textAt = async (url: string) => (await fetch(url)).text();

function shop(files: Record<string, string> = {}) {
  const box = new Sandbox();
  box.write({ "package.json": '{"scripts":{"dev":"node server.js"}}', "server.js": SERVER_JS, ...files });
  return box;
}

test("up starts the detected script behind a proxy that follows it, and down stops both", async () => {
  await using box = shop();
  box.write({ browser: '#!/bin/sh\necho "$1" > opened' }, 0o755);
  const { stdout, code } = await box.cli(["up", "--open"], {
    env: { BROWSER: join(box.project, "browser") },
  });
  const url = stdout.trim();
  expect([code, await textAt(url)]).toEqual([0, "hello"]);
  await eventually(() => expect(readFileSync(join(box.project, "opened"), "utf8")).toBe(stdout));
  expect((await box.json(["up"])).urls).toEqual([url]);

  // The server comes back on another port.
  await box.json(["proc", "restart", "dev"]);
  await eventually(async () => expect(await textAt(url)).toBe("hello"));
  expect(await box.json(["down"])).toEqual({ processes: ["dev"], proxies: ["app"] });
  expect(await answers(url)).toBe(false);
  expect((await box.cli(["down"])).stdout).toBe("Nothing runs in this project.\n");
});

test("up says why it cannot start", async () => {
  await using box = shop({ "server.js": "throw new Error('no database')" });
  expect(await box.cli(["up"])).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/no database.*dev exited with code 1/s),
  });
  box.write({ "package.json": "{}" });
  expect(await box.cli(["up"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("has no dev, start or serve script"),
  });
});

const CONFIG = `
scripts {
    migrate { run "touch migrated"; }
    api { run "test -e migrated && node server.js"; depends-on "migrate"; env { GREETING "api"; } }
    web { command "node"; args "server.js"; autostart true; depends-on "api"; env { GREETING "web"; } }
    docs { run "echo 'DISK almost full'; echo 'Error: expected'; echo 'npm error harmless'; node server.js"; }
}
proxies {
    front { script "web"; }
    back { script "api"; }
    manual { script "docs"; }
}
alerts {
    disable "node"
    patterns { disk { pattern "^DISK"; severity "warning"; }; fine { pattern "harmless"; severity "info"; } }
}`;

test("a config is ignored until it is trusted, and then starts its entries in order", async () => {
  await using box = shop({ ".agnt.kdl": CONFIG });
  const mcp = await box.mcp();
  expect(await box.json(["up"])).toMatchObject({
    processes: [{ id: "dev" }],
    notices: [expect.stringContaining("not trusted yet")],
  });
  expect(await mcp.error("run", { script_name: "migrate" })).toContain("agnt trust");
  expect(existsSync(join(box.project, "migrated"))).toBe(false);
  await box.json(["down"]);

  expect((await box.cli(["trust"])).stdout).toContain("script web (autostart): node server.js");
  const { urls } = await box.json(["up"]);
  expect(await Promise.all(urls.map(textAt))).toEqual(["web", "api"]);

  expect((await mcp.json("detect")).scripts).toContain("docs");
  const { message } = await mcp.json("run", { script_name: "docs" });
  expect(await textAt(/"manual" is at (\S+)/.exec(message)?.[1] ?? "")).toBe("hello");
  const { errors } = await mcp.json("get_errors", { process_id: "docs", raw: true });
  expect(errors).toMatchObject([{ severity: "warning", category: "disk", message: "DISK almost full" }]);

  await box.cli(["trust", "--revoke"]);
  expect((await mcp.json("detect")).scripts).not.toContain("docs");
});

test("a script whose dependency fails is not started, and the other entries are", async () => {
  await using box = shop({
    ".agnt.kdl": CONFIG.replace("touch migrated", "exit 4").replace("docs {", "docs { autostart true;"),
  });
  await box.cli(["trust"]);
  const { stdout, stderr, code } = await box.cli(["up"]);
  expect([code, await textAt(stdout.trim())]).toEqual([1, "hello"]);
  expect(stderr).toContain("api was not started: it depends on migrate, which exited with code 4.");
});

test("init writes a trusted config once, and trust refuses one with a mistake", async () => {
  await using box = shop();
  expect((await box.cli(["init"])).code).toBe(0);
  expect(await box.json(["up"])).toMatchObject({ proxies: [{ id: "app" }], notices: [] });
  expect(await box.cli(["init"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("was left alone"),
  });
  box.write({ ".agnt.kdl": '\ntoast { duration "long"; }' });
  expect(await box.cli(["trust"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(".agnt.kdl:2: duration takes"),
  });
});

test("a wrapper that leaves stops only what it autostarted and no other wrapper uses", async () => {
  await using box = shop({ ".agnt.kdl": CONFIG });
  await box.cli(["trust"]);
  const { services, shutdown } = await startServices(statePaths(box.env), { legacy: true });
  const { launcher, processes, proxies } = services;
  const { project, env } = box;
  const autostart = (holder: string) => launcher.up({ project, env, holder, autostartOnly: true });
  const running = () =>
    [...processes.list().filter(({ active }) => active), ...proxies.list()].map(({ id }) => id).sort();
  try {
    await Promise.all([autostart("a"), autostart("b")]);
    await launcher.release(project, "a");
    expect(running()).toEqual(["api", "back", "front", "web"]);
    await launcher.release(project, "b");
    expect(running()).toEqual([]);

    // It leaves while its scripts are still starting.
    await Promise.all([autostart("c"), launcher.release(project, "c")]);
    expect(running()).toEqual([]);

    await launcher.up({ project, env });
    await autostart("d");
    await launcher.release(project, "d");
    expect(running()).toEqual(["api", "back", "front", "web"]);
  } finally {
    await shutdown("aggressive");
  }
});

function freePort() {
  using server = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  return server.port;
}

test("a dependency with a timeout is ready once it listens, and is not waited for past it", async () => {
  await using box = shop({
    ".agnt.kdl": `scripts {
      cache { run "node server.js >/dev/null"; }
      worker { run "sleep 600"; }
      web {
        run "[[ -o errexit ]] && GREETING=$ZIP node server.js"
        shell "bash"; shell-args "-e" "-c"; env { ZIP 01234; }
        autostart true
        depends-on { cache timeout=0; worker timeout=0.5; }
      }
    }
    proxies { app { script "web"; }; }`,
  });
  expect((await box.cli(["trust"])).stdout).toContain("  through the shell bash -e -c");
  const { urls, notices } = await box.json(["up"]);
  expect(await textAt(urls[0])).toBe("01234");
  expect(notices).toEqual(["web stopped waiting for worker, which was not ready after 500ms."]);
});

test("a proxy follows the URL that its pattern names, however late, or else the script's fallback port", async () => {
  const [backend, silent] = [freePort(), freePort()];
  using stranger = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: () => new Response("another project"),
  });
  await using box = shop({
    "both.sh": `GREETING=front node server.js >first & until grep localhost first; do sleep 0.1; done
      seq 5000; GREETING=back PORT=${backend} node server.js`,
    ".agnt.kdl": `scripts {
      both { run "sh both.sh"; autostart true; }
      silent { run "GREETING=silent PORT=${silent} node server.js >/dev/null"; }
      slow { run "sleep 1; GREETING=slow node server.js"; autostart true; }
    }
    proxies {
      back { script "both"; url-pattern ":${backend}"; host "127.0.0.1"; }
      slow { script "slow"; fallback-port ${stranger.port}; }
      silent { script "silent"; port ${silent}; }
    }`,
  });
  await box.cli(["trust"]);
  const { urls, proxies } = await box.json(["up"]);
  expect(await Promise.all(urls.map(textAt))).toEqual(["back", "slow"]);
  expect(proxies[0].target_url).toBe(`http://127.0.0.1:${backend}`);

  await box.json(["proc", "run", "silent"]);
  await eventually(async () =>
    expect(await textAt((await box.json(["proxy", "status", "silent"])).url)).toBe("silent"),
  );
});

test("a tab's requests outlive a server's move to another port, and their loss with the proxy is told", async () => {
  await using box = new Sandbox("slow-shop");
  box.write({ ".agnt.kdl": 'scripts { dev { autostart true; }; }\nproxies { app { script "dev"; }; }' });
  await box.cli(["trust"]);
  await box.cli(["up"]);
  const agent = await box.mcp();
  const requests = () => agent.text("browser", { action: "requests" });
  await agent.text("browser", { action: "navigate", url: "/" });
  const { urls } = await agent.json("proc", { action: "restart", process_id: "dev" });
  await eventually(async () => expect((await box.json(["proxy", "status", "app"])).target_url).toBe(urls[0]));
  expect(await requests()).toMatch(/^r\d+ GET \/ 200/);
  await agent.text("proxy", { action: "stop", id: "app" });
  expect(await requests()).toBe("… The oldest entries may have left the log.\nt1 has made no request since.");
});

test("a proxy takes its port, its public URL and leave to skip the certificate check from the config", async () => {
  await using box = shop();
  const [key, cert] = [join(box.root, "key.pem"), join(box.root, "cert.pem")];
  Bun.spawnSync([
    "openssl",
    "req",
    "-x509",
    "-newkey",
    "rsa:2048",
    "-nodes",
    "-subj",
    "/CN=other.test",
    "-keyout",
    key,
    "-out",
    cert,
  ]);
  using secure = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    tls: { key: Bun.file(key), cert: Bun.file(cert) },
    fetch: () => new Response("secure"),
  });
  // A target under a name of this machine is never checked, so it is reached under another.
  const [port, target] = [freePort(), `https://0.0.0.0:${secure.port}`];
  box.write({
    ".agnt.kdl": `proxy "app" { target "${target}"; port ${port}; skip-tls-verify true; public-url "https://shop.test"; }
      proxy "strict" { target "${target}"; }`,
  });
  expect((await box.cli(["trust"])).stdout).toMatch(/published as https:\/\/shop.test.*without checking/s);
  const { urls } = await box.json(["up"]);
  expect(urls[0]).toStartWith("https://shop.test/");
  expect(await textAt(`http://localhost:${port}`)).toBe("secure");
  expect(await textAt(urls[1])).toContain("certificate");
});
