import type { Command } from "commander";

type Load = () => Promise<{ command(): Command }>;

/** A tool whose command needs nothing but its definition. */
function tool(name: string): Load {
  return async () => {
    const { toolCommand } = await import("./tool-command.ts");
    return { command: () => toolCommand(name) };
  };
}

/** Every command, under its heading in the help. Only the one that was invoked is loaded. */
export const COMMANDS: Record<string, Record<string, Load>> = {
  "Everyday:": {
    run: () => import("./commands/run.ts"),
    up: () => import("./commands/up.ts"),
    down: () => import("./commands/down.ts"),
    status: () => import("./commands/status.ts"),
    errors: () => import("./commands/errors.ts"),
    demo: () => import("./commands/demo.ts"),
  },
  "Setting up:": {
    mcp: () => import("./commands/mcp.ts"),
    setup: () => import("./commands/setup.ts"),
    init: () => import("./commands/init.ts"),
    trust: () => import("./commands/trust.ts"),
    doctor: () => import("./commands/doctor.ts"),
    completion: () => import("./commands/completion.ts"),
  },
  "The agent's tools:": {
    detect: tool("detect"),
    proc: () => import("./commands/proc.ts"),
    proxy: () => import("./commands/proxy.ts"),
    proxylog: tool("proxylog"),
    currentpage: tool("currentpage"),
    browser: () => import("./commands/browser.ts"),
    "responsive-audit": tool("responsive_audit"),
    snapshot: () => import("./commands/snapshot.ts"),
    inbox: tool("inbox"),
    tunnel: () => import("./commands/tunnel.ts"),
    daemon: () => import("./commands/daemon.ts"),
  },
  "Reaching the agent and the page:": {
    session: () => import("./commands/session.ts"),
    notify: () => import("./commands/notify.ts"),
  },
};
