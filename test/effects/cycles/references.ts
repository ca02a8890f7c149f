// Cycles' pictures of the glass scenes, as the means of their blocks of 4 by 4 pixels.
import drink from "./drink.json";
import rough from "./rough.json";
import { SIZE } from "./scenes.js";
import smooth from "./smooth.json";

export const BLOCK = 4;

export function cyclesBlocks(name) {
  const rgb = { smooth, rough, drink }[name];
  const [width, height] = SIZE.map((side) => side / BLOCK);
  const data = Float32Array.from({ length: 4 * width * height }, (_, i) => (i % 4 === 3 ? 1 : rgb[i - (i >> 2)]));
  return { width, height, data };
}
