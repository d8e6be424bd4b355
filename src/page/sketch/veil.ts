/** The colour that pales the page, on the screen and in the picture. Ink needs more of it over a dark page. */
export function veil(): string {
  const pen = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
  // Painting it reads a colour in any notation.
  pen.fillStyle = getComputedStyle(document.body ?? document.documentElement).color;
  pen.fillRect(0, 0, 1, 1);
  const [, green = 0] = pen.getImageData(0, 0, 1, 1).data;
  const hasLightText = green > 140;
  return hasLightText ? "#ffffffa6" : "#ffffff59";
}
