export const LINE_HEIGHT = 1.3;
const FONTS = '"Chalkboard SE", "Segoe Print", "Comic Neue", system-ui, sans-serif';

let ruler: CanvasRenderingContext2D | null | undefined;

export function fontOf(size: number): string {
  return `${size}px/${LINE_HEIGHT} ${FONTS}`;
}

function widthOf(text: string, size: number): number {
  ruler ??= document.createElement("canvas").getContext("2d");
  if (ruler) ruler.font = fontOf(size);
  return ruler?.measureText(text).width ?? 0;
}

export function measureText(text: string, size: number): { width: number; height: number } {
  const lines = text.split("\n");
  return {
    width: Math.max(...lines.map((line) => widthOf(line, size))),
    height: lines.length * size * LINE_HEIGHT,
  };
}

export function wrapText(text: string, size: number, width: number): string[] {
  return text.split("\n").flatMap((paragraph) => {
    const lines: string[] = [];
    for (const word of paragraph.split(" ")) {
      const longer = lines.length > 0 ? `${lines.at(-1)} ${word}` : undefined;
      if (longer !== undefined && widthOf(longer, size) <= width) lines[lines.length - 1] = longer;
      else lines.push(word);
    }
    return lines;
  });
}
