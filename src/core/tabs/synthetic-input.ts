import type { Verdict } from "./page-engine.ts";
import { DocumentGone, into } from "./realm.ts";
import type { Input } from "./tab.ts";

/** The pointer and keyboard of the user's tab, whose events the engine makes up. */
export const SYNTHETIC_INPUT: Input = {
  async click({ realm, handle, local }, kind, ready, modifiers): Promise<Verdict> {
    await ready();
    return realm.call("syntheticClick", handle, kind, local, modifiers).then(passed, passedIfLeft);
  },

  hover: ({ realm, handle, local }) => realm.call("syntheticPointer", "move", local, handle),

  async drag({ realm, handle, local }, ready, route): Promise<Verdict> {
    await ready();
    await realm.call("syntheticPointer", "press", local, handle);
    let at = local;
    try {
      for await (const point of route) {
        at = into(await realm.placement(), point);
        await realm.call("syntheticPointer", "move", at);
        await realm.call("nextFrame");
      }
    } finally {
      await realm.call("syntheticPointer", "release", at).catch(passedIfLeft);
    }
    return passed();
  },

  press: (realm, chord, target) =>
    realm
      .call("syntheticPress", chord, target?.handle)
      .then((isDone) => ({ ...passed(), isPartial: !isDone }), passedIfLeft),

  insert: async (realm, text, target, ready) => {
    await ready;
    return realm.call("syntheticInsert", text, target?.handle).catch(passedIfLeft);
  },
};

function passed(): Verdict {
  return { outcome: "passed" };
}

/** Input that loads another page may cut off its own answer. */
function passedIfLeft(error: unknown): Verdict {
  if (error instanceof DocumentGone) return passed();
  throw error;
}
