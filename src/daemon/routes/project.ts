import { Hono } from "hono";
import { z } from "zod";
import type { Services } from "../../tools/services.ts";
import { bodyOf, callerSchema } from "./body.ts";

const downSchema = z.object({ caller: callerSchema });
const upSchema = downSchema.extend({ holder: z.string().optional(), autostartOnly: z.boolean().optional() });

/** `agnt up` and `agnt down`, and the autostart of `agnt run`. */
export function projectRoutes(
  { launcher, inbox, tunnels }: Services,
  notice: () => string | undefined,
): Hono {
  return new Hono()
    .post("/up", async (c) => {
      const { caller, holder, autostartOnly } = await bodyOf(c, upSchema);
      const { project } = caller;
      const env = holder ? caller.env : (inbox.wrapperEnv(project) ?? caller.env);
      const report = await launcher.up({ project, env, holder, autostartOnly });
      return c.json({ ...report, notices: [notice() ?? [], report.notices].flat() });
    })
    .post("/down", async (c) => {
      const { project } = (await bodyOf(c, downSchema)).caller;
      // Tunnels are among the processes, but get a shorter grace.
      const stops = tunnels.list(project).map((tunnel) => tunnels.stop(tunnel));
      const [report] = await Promise.all([launcher.down(project), ...stops]);
      return c.json(report);
    });
}
