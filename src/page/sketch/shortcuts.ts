import type { Editor, Tool } from "./editor.ts";
import { moved, transformed, unionOf } from "./shapes.ts";

export const TOOLS: Record<Tool, { label: string; key: string }> = {
  select: { label: "Select", key: "v" },
  rectangle: { label: "Rectangle", key: "r" },
  ellipse: { label: "Ellipse", key: "o" },
  line: { label: "Line", key: "l" },
  arrow: { label: "Arrow", key: "a" },
  freedraw: { label: "Draw", key: "p" },
  text: { label: "Text", key: "t" },
  button: { label: "Button", key: "b" },
  input: { label: "Input", key: "i" },
  note: { label: "Note", key: "n" },
  image: { label: "Image placeholder", key: "m" },
};

const ARROWS: Record<string, [number, number]> = {
  arrowleft: [-1, 0],
  arrowright: [1, 0],
  arrowup: [0, -1],
  arrowdown: [0, 1],
};

/** What a key does to the drawing, if anything. */
export function shortcutFor(editor: Editor, event: KeyboardEvent): (() => void) | undefined {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) {
    const commands: Record<string, (() => void)[]> = {
      z: [event.shiftKey ? editor.redo : editor.undo],
      y: [editor.redo],
      a: [editor.selectAll],
      c: [editor.copy],
      x: [editor.copy, editor.erase],
      v: [editor.paste],
      d: [editor.copy, editor.paste],
    };
    const steps = commands[key];
    return steps && (() => steps.map((step) => step.call(editor)));
  }
  const arrow = ARROWS[key];
  if (arrow) return () => nudge(editor, arrow, event);
  if (key === "delete" || key === "backspace") return () => editor.erase();
  if (key === "]" || key === "[") return () => selectNeighbour(editor, key === "]" ? 1 : -1);
  if (key === "enter" && event.target instanceof HTMLCanvasElement) return () => placeOrEdit(editor);
  const tool = (Object.keys(TOOLS) as Tool[]).find((name) => TOOLS[name].key === key);
  return tool && !event.altKey ? () => editor.setTool(tool) : undefined;
}

/** Moves the selection, or with Alt stretches it. */
function nudge(editor: Editor, [x, y]: [number, number], { shiftKey, altKey }: KeyboardEvent): void {
  const [dx, dy] = shiftKey ? [x * 10, y * 10] : [x, y];
  const frame = unionOf(editor.selection);
  const stretched = {
    ...frame,
    width: Math.max(1, frame.width + dx),
    height: Math.max(1, frame.height + dy),
  };
  editor.changeSelection((element) =>
    altKey ? transformed(element, frame, stretched) : moved(element, dx, dy),
  );
}

function selectNeighbour(editor: Editor, step: number): void {
  const { elements, selected } = editor.state;
  const at = elements.findIndex(({ id }) => id === selected[0]);
  const next = elements.at(at < 0 ? Math.min(0, step) : (at + step) % elements.length);
  if (next) editor.set({ tool: "select", selected: [next.id] });
}

function placeOrEdit(editor: Editor): void {
  const { tool } = editor.state;
  if (tool === "select") editor.edit(editor.selection[0]);
  else editor.place(tool, { x: innerWidth / 2, y: innerHeight / 2 });
}
