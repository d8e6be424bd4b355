import type { Pixels } from "../../browser/seeing/same-picture.ts";

/** Tesseract reads dark text on white paper. These turn a screen's thin strokes into that, whatever lies behind them. */

export interface Grey {
  width: number;
  height: number;
  data: Uint8Array;
}

export function toGrey({ width, height, channels, data }: Pixels): Grey {
  const grey = new Uint8Array(width * height);
  for (let at = 0; at < grey.length; at++) {
    const from = at * channels;
    grey[at] = 0.3 * (data[from] ?? 0) + 0.59 * (data[from + 1] ?? 0) + 0.11 * (data[from + 2] ?? 0);
  }
  return { width, height, data: grey };
}

export function inverted(image: Grey): Grey {
  return { ...image, data: image.data.map((value) => 255 - value) };
}

/** Only what is darker than its surroundings and thinner than twice `radius`, on white. */
export function darkStrokes(image: Grey, radius: number): Grey {
  const paper = inverted(brightest(inverted(brightest(image, radius)), radius));
  const data = image.data.map((value, at) => 255 - Math.min(255, ((paper.data[at] ?? 0) - value) * 1.3));
  return { ...image, data };
}

/** Each pixel becomes the brightest in the square around it. */
function brightest(image: Grey, radius: number): Grey {
  return acrossAndTurned(acrossAndTurned(image, radius), radius);
}

function acrossAndTurned({ width, height, data }: Grey, radius: number): Grey {
  const turned = new Uint8Array(data.length);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      let most = 0;
      const end = y * width + Math.min(width - 1, x + radius);
      for (let at = y * width + Math.max(0, x - radius); at <= end; at++)
        most = Math.max(most, data[at] as number);
      turned[x * height + y] = most;
    }
  }
  return { width: height, height: width, data: turned };
}
