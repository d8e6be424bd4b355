import type { Objection } from "../../protocol/page-engine.ts";

/** Thrown to refuse an action. It crosses to the daemon as data. */
export class Objected extends Error {
  constructor(readonly objection: Objection) {
    super(objection.reason);
  }
}

export function unfit(detail: string): Objected {
  return new Objected({ reason: "unfit", detail });
}
