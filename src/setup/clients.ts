import { homedir } from "node:os";
import { join } from "node:path";

export type Environment = Record<string, string | undefined>;
export type Entry = Record<string, unknown>;

/** How agnt's MCP server is started. */
export interface Server {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

/** Where an MCP client keeps its servers. Of several files, the first that exists is used, else the first. */
export interface Client {
  title: string;
  /** Its command, if it has one. */
  program?: string;
  userFiles(env: Environment): string[];
  projectFiles: string[];
  /** The top-level key that holds the servers by name. */
  key: string;
  entry(server: Server): Entry;
  /** What is left for the user to do. */
  nextStep: string;
}

const home = (env: Environment): string => env.HOME || homedir();
const configHome = (env: Environment): string => env.XDG_CONFIG_HOME || join(home(env), ".config");

/** Where desktop applications keep their settings. */
function appData(env: Environment): string {
  if (process.platform === "win32") return env.APPDATA || join(home(env), "AppData/Roaming");
  return process.platform === "darwin" ? join(home(env), "Library/Application Support") : configHome(env);
}

export const claudeFolder = (env: Environment): string => env.CLAUDE_CONFIG_DIR || join(home(env), ".claude");

const plain = (server: Server): Entry => ({ ...server });
const stdio = (server: Server): Entry => ({ type: "stdio", ...server });

export const CLIENTS = {
  claude: {
    title: "Claude Code",
    program: "claude",
    userFiles: (env) => [join(env.CLAUDE_CONFIG_DIR || home(env), ".claude.json")],
    projectFiles: [".mcp.json"],
    key: "mcpServers",
    entry: stdio,
    nextStep: "Start it with agnt run claude.",
  },
  "claude-desktop": {
    title: "Claude Desktop",
    userFiles: (env) => [join(appData(env), "Claude/claude_desktop_config.json")],
    projectFiles: [],
    key: "mcpServers",
    entry: plain,
    nextStep: "Restart it, and tell it your project's folder.",
  },
  gemini: {
    title: "Gemini CLI",
    program: "gemini",
    userFiles: (env) => [join(env.GEMINI_CLI_HOME || home(env), ".gemini/settings.json")],
    projectFiles: [".gemini/settings.json"],
    key: "mcpServers",
    entry: plain,
    nextStep: "Start it with agnt run gemini. It loads servers only in folders that you trust.",
  },
  codex: {
    title: "Codex",
    program: "codex",
    userFiles: (env) => [join(env.CODEX_HOME || join(home(env), ".codex"), "config.toml")],
    projectFiles: [".codex/config.toml"],
    key: "mcp_servers",
    entry: plain,
    nextStep: "Start it with agnt run codex.",
  },
  copilot: {
    title: "GitHub Copilot CLI",
    program: "copilot",
    userFiles: (env) => [join(env.COPILOT_HOME || join(home(env), ".copilot"), "mcp-config.json")],
    projectFiles: [".mcp.json", ".github/mcp.json"],
    key: "mcpServers",
    entry: (server) => ({ ...stdio(server), tools: ["*"] }),
    nextStep: "Start it with agnt run copilot.",
  },
  cursor: {
    title: "Cursor",
    program: "cursor-agent",
    userFiles: (env) => [join(home(env), ".cursor/mcp.json")],
    projectFiles: [".cursor/mcp.json"],
    key: "mcpServers",
    entry: plain,
    nextStep: "Restart the editor, or start agnt run cursor-agent.",
  },
  opencode: {
    title: "opencode",
    program: "opencode",
    userFiles: (env) =>
      ["opencode.json", "opencode.jsonc"].map((name) => join(configHome(env), "opencode", name)),
    projectFiles: ["opencode.json", "opencode.jsonc"],
    key: "mcp",
    entry: ({ command, args, env }) => ({
      type: "local",
      command: [command, ...args],
      ...(env && { environment: env }),
    }),
    nextStep: "Start it with agnt run opencode.",
  },
  vscode: {
    title: "VS Code",
    program: "code",
    userFiles: (env) => [join(appData(env), "Code/User/mcp.json")],
    projectFiles: [".vscode/mcp.json"],
    key: "servers",
    entry: stdio,
    nextStep: "Start the server from the command MCP: List Servers.",
  },
} satisfies Record<string, Client>;

export type ClientName = keyof typeof CLIENTS;

export const CLIENT_NAMES = Object.keys(CLIENTS) as ClientName[];

/** The client by its own name or by its command's, as `agnt run` knows it. */
export function clientNamed(word: string): ClientName | undefined {
  return CLIENT_NAMES.find((name) => name === word || (CLIENTS[name] as Client).program === word);
}
