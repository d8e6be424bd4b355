import { UsageFailure } from "../../protocol/failure.ts";
import { VISION_PROVIDERS } from "../../protocol/tools/vision-click.ts";
import { agentProvider } from "./agents.ts";
import { parseAnswer } from "./answer.ts";
import { ocrProvider } from "./ocr.ts";
import { type Locate, type ProviderContext, providerFailed, runProvider } from "./provider.ts";

/** Who locates: the provider that was asked for, else `AGNT_VISION`'s. None means the caller. */
export function providerFor(asked: string | undefined, context: ProviderContext): Locate | undefined {
  const name = asked ?? (context.env.AGNT_VISION || "caller");
  if (name === "caller") return undefined;
  if (name === "ocr") return ocrProvider(context);
  if (name === "command") return commandProvider(context);
  if (name === "codex" || name === "claude" || name === "gemini") return agentProvider(name, context);
  throw new UsageFailure(
    `AGNT_VISION cannot be ${JSON.stringify(name)}; use one of ${VISION_PROVIDERS.join(", ")}.`,
  );
}

function commandProvider(context: ProviderContext): Locate {
  const name = "AGNT_VISION_COMMAND";
  return async (capture, target) => {
    const line = context.env[name];
    if (!line)
      throw providerFailed(
        `${name} is not set. Set it to a program that takes an image's path and a description.`,
      );
    // The user's line is shell code. The path and the description reach it as arguments, never as code.
    const program = Bun.which(line, { PATH: context.env.PATH, cwd: context.cwd });
    const command = [...(program ? [program] : ["sh", "-c", `${line} "$@"`, "sh"]), capture.path, target];
    return parseAnswer(
      name,
      await runProvider({ name, advice: "Check that program.", command }, context),
      capture,
    );
  };
}
