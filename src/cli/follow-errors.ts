import { type Arguments, call, show } from "./call.ts";

/** The parts of one incident arrive moments apart, and are told together if they fall in one poll. */
const POLL_MS = 1000;

/** Prints the errors so far and then each new one, until `ending` or the end of the process. */
export async function followErrors(args: Arguments, json: boolean, ending?: AbortSignal): Promise<void> {
  const reader = `follow-${process.pid}-${Date.now()}`;
  for (let { since } = args; !ending?.aborted; since = "last") {
    const result = await call("get_errors", { ...args, since }, reader);
    if (result.data.error_count || result.data.warning_count) {
      await show({ ...result, text: `${result.text}\n`, notice: undefined }, json);
    }
    await Bun.sleep(POLL_MS);
  }
}
