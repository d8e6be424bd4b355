import { setDefaultTimeout } from "bun:test";

// Only a hang should reach this: tests wait for conditions, on machines of any speed.
setDefaultTimeout(120_000);
