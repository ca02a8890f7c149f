import { DENOISER_MARGIN } from "../accumulator.js";
import type { Size } from "../shot.js";

/** In pixels, from the bottom left of the image. */
export interface Rectangle extends Size {
  readonly x: number;
  readonly y: number;
}

export interface Tile {
  /** Its part of the image. */
  readonly kept: Rectangle;
  /** That and a margin. */
  readonly traced: Rectangle;
}

/** Bounds a still's sums and the denoiser's memory by those of a picture on screen. */
const MAX_SIDE = 1280;
/** Tiles start on this grid, so that filters that work in blocks see the same blocks in each. */
const ALIGNMENT = 64;

/** Starts and ends along one side. */
function split(length: number): [number, number][] {
  const step = ALIGNMENT * Math.ceil(length / Math.ceil(length / MAX_SIDE) / ALIGNMENT);
  return Array.from({ length: Math.ceil(length / step) }, (_, i) => [i * step, Math.min((i + 1) * step, length)]);
}

export function wholeTile({ width, height }: Size): Tile {
  const whole = { x: 0, y: 0, width, height };
  return { kept: whole, traced: whole };
}

export function planTiles({ width, height }: Size, isDenoised: boolean): Tile[] {
  return split(height).flatMap(([bottom, top]) =>
    split(width).map(([left, right]) => {
      const grown = (margin: number): Rectangle => {
        const [x, y] = [Math.max(0, left - margin), Math.max(0, bottom - margin)];
        return { x, y, width: Math.min(width, right + margin) - x, height: Math.min(height, top + margin) - y };
      };
      return { kept: grown(0), traced: grown(isDenoised ? DENOISER_MARGIN : 0) };
    }),
  );
}

/** Copies the part that is kept from a tile's RGBA values to the image's. Both have their top row first. */
export function pasteTile({ kept, traced }: Tile, from: Float32Array, image: Size, to: Float32Array): void {
  for (let y = kept.y; y < kept.y + kept.height; y++) {
    const start = 4 * ((traced.y + traced.height - 1 - y) * traced.width + kept.x - traced.x);
    to.set(from.subarray(start, start + 4 * kept.width), 4 * ((image.height - 1 - y) * image.width + kept.x));
  }
}
