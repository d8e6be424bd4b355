import type { LazyFunctions } from "../lazy-functions.ts";

export const UI_FUNCTIONS: readonly LazyFunctions[] = [
  { chunk: "indicator", names: ["ask", "selectElement"] },
  { chunk: "screenshot", names: ["screenshot"] },
  { chunk: "indicator", namespace: "indicator", names: ["show", "hide", "toggle", "togglePanel"] },
  {
    chunk: "toast",
    namespace: "toast",
    names: "show success error warning info dismiss dismissAll".split(" "),
  },
  {
    chunk: "sketch",
    namespace: "sketch",
    names: "open close toggle save toJSON fromJSON toDataURL setTool undo redo clear".split(" "),
  },
  {
    chunk: "design",
    namespace: "design",
    names: "start stop selectElement next previous addAlternative applyAlternative chat getState".split(" "),
  },
];
