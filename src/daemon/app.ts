import { Hono } from "hono";
import { z } from "zod";
import { logWarning } from "../platform/log.ts";
import { type ShutdownMode, shutdownModeFor } from "../platform/shutdown.ts";
import { Failure, messageOf } from "../protocol/failure.ts";
import { VERSION, VERSION_HEADER } from "../protocol/version.ts";
import { bodyOf, callerSchema } from "./routes/body.ts";
import { projectRoutes } from "./routes/project.ts";
import { sessionRoutes } from "./routes/sessions.ts";
import type { RunningServices } from "./services.ts";

const toolCallSchema = z.object({ args: z.record(z.string(), z.unknown()), caller: callerSchema });
const shutdownSchema = z.object({ deadline_ms: z.number().optional() });

/** The daemon's HTTP interface. An error is answered as `{error}`, with 400 for a `Failure`. */
export function createApp(
  { services, callTool, notice }: RunningServices,
  shutdown: (mode: ShutdownMode) => void,
): Hono {
  return new Hono()
    .use(async (c, next) => {
      c.header(VERSION_HEADER, VERSION);
      await next();
    })
    .get("/health", (c) => c.json({ pid: process.pid, version: VERSION }))
    .post("/tools/:name", async (c) => {
      return c.json(await callTool(c.req.param("name"), await bodyOf(c, toolCallSchema), c.req.raw.signal));
    })
    .post("/shutdown", async (c) => {
      const { deadline_ms } = await bodyOf(c, shutdownSchema);
      setImmediate(() => shutdown(shutdownModeFor(deadline_ms)));
      return c.json({ pid: process.pid });
    })
    .route("/project", projectRoutes(services, notice))
    .route("/sessions", sessionRoutes(services))
    .notFound((c) => c.json({ error: `This daemon has no ${c.req.path}. Run agnt daemon restart.` }, 404))
    .onError((error, c) => {
      if (!(error instanceof Failure)) logWarning(`${c.req.path} failed`, error);
      return c.json({ error: messageOf(error) }, error instanceof Failure ? 400 : 500);
    });
}
