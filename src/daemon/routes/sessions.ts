import { Hono } from "hono";
import type { Services } from "../../tools/services.ts";

export function sessionRoutes(_services: Services): Hono {
  return new Hono();
}
