import { noteClosedRoot } from "./dom.ts";
import { startEngine } from "./engine.ts";
import { noteListener } from "./roles.ts";

/** The entry for the managed browser, which runs it in an isolated world of every document, before any script. */

const world = globalThis as { agntEngine?: { document: Document; note: unknown } };
// A new window's first page takes over the world of its blank document.
if (world.agntEngine?.document !== document) {
  const engine = startEngine(document);
  engine.guard.listen();
  world.agntEngine = {
    ...engine,
    /** Takes what only the debugger can see: closed shadow roots, and elements that listen for clicks. */
    note(...nodes: Node[]): void {
      for (const node of nodes) {
        if (node.nodeType === Node.DOCUMENT_FRAGMENT_NODE) noteClosedRoot(node as ShadowRoot);
        else noteListener(node as Element);
      }
    },
  };
}
