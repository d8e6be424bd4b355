import { Hono } from "hono";
import type { Services } from "../../tools/services.ts";

export function projectRoutes(_services: Services): Hono {
  return new Hono();
}
