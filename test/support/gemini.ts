import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AGNT, FIXTURES, type Sandbox } from "./sandbox.ts";

export const GEMINI = join(FIXTURES, "gemini-cli/node_modules/.bin/gemini");

export interface Part {
  text?: string;
  functionCall?: { name: string; args: Record<string, unknown> };
  functionResponse?: { name: string; response: Record<string, unknown> };
  inlineData?: { mimeType: string; data: string };
}

export interface ModelRequest {
  contents: { role: string; parts: Part[] }[];
  systemInstruction?: { parts: Part[] };
  tools?: { functionDeclarations?: { name: string }[] }[];
}

/** Decides the model's answer. `turn` is what the CLI has just added to the conversation. */
export type Respond = (turn: Part[], request: ModelRequest) => Part[] | Promise<Part[]>;

/** Stands in for Google's API on loopback, so that the real Gemini CLI runs offline. */
export class MockModel {
  readonly requests: ModelRequest[] = [];
  readonly #server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: (request) => this.#answer(request) });
  readonly url = `http://127.0.0.1:${this.#server.port}`;

  constructor(public respond: Respond = () => [{ text: "Noted." }]) {}

  /** What the CLI added to the conversation with each request. */
  get turns(): Part[][] {
    return this.requests.map(lastTurn);
  }

  /** The last text of each turn that has one: what the user submitted. */
  get prompts(): string[] {
    return this.turns.flatMap((turn) => turn.findLast((part) => part.text)?.text ?? []);
  }

  async #answer(request: Request) {
    const method = new URL(request.url).pathname.split(":")[1];
    if (method === "countTokens") return Response.json({ totalTokens: 1 });
    // The CLI's own side questions, such as who speaks next, are not part of the conversation.
    if (method !== "streamGenerateContent") return Response.json(candidates([{ text: "{}" }]));
    const body = (await request.json()) as ModelRequest;
    this.requests.push(body);
    const event = JSON.stringify(candidates(await this.respond(lastTurn(body), body)));
    return new Response(`data: ${event}\n\n`, { headers: { "content-type": "text/event-stream" } });
  }

  [Symbol.dispose]() {
    this.#server.stop(true);
  }
}

function lastTurn(request: ModelRequest) {
  return request.contents.at(-1)?.parts ?? [];
}

function candidates(parts: Part[]) {
  return { candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] };
}

/**
 * Puts `gemini` on the sandbox's PATH, signed in to `model`. With `mcp`, agnt is registered as its server;
 * `settings` replace top-level keys of its settings file.
 */
export function installGemini(
  sandbox: Sandbox,
  model: MockModel,
  { mcp = false, settings = {} }: { mcp?: boolean; settings?: Record<string, unknown> } = {},
) {
  const bin = join(sandbox.root, "gemini-bin");
  mkdirSync(bin);
  symlinkSync(GEMINI, join(bin, "gemini"));
  Object.assign(sandbox.env, {
    PATH: `${bin}:${sandbox.env.PATH}`,
    GEMINI_API_KEY: "dummy",
    GOOGLE_GEMINI_BASE_URL: model.url,
  });
  const server = { command: AGNT, args: ["mcp"], env: { AGNT_HOME: sandbox.state }, trust: true };
  const offline = {
    security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    model: { name: "gemini-2.5-flash" },
    // It would download ripgrep.
    tools: { useRipgrep: false },
    ...(mcp && { mcpServers: { agnt: server } }),
  };
  mkdirSync(join(sandbox.home, ".gemini"), { recursive: true });
  writeFileSync(join(sandbox.home, ".gemini/settings.json"), JSON.stringify({ ...offline, ...settings }));
}
