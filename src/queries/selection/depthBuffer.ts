import type { Rectangle } from "./screen.js";
import type { LocalVolume } from "./volume.js";

/** Beyond this many, samples are spread wider than the pixels. */
const MAX_SAMPLES = 2 ** 21;
/** Depths that differ by less than this share are the same, as they would be in a GPU's depth buffer. */
const TIE = 2 ** -20;

/** The depth that a surface must be nearer than to hide a point at that depth. */
export function inFrontOf(depth: number): number {
  return depth - Math.abs(depth) * TIE;
}

/** Is shown a sample's place and depth. True ends the scan. */
export type SampleTest = (x: number, y: number, depth: number) => boolean;

/** The nearest depth at the centre of each pixel of a rectangle, and of those around it. */
export class DepthBuffer {
  /** From one sample to the next. */
  readonly step: number;
  /** Holds all samples. */
  readonly rectangle: Rectangle;
  /** The place of the first sample. */
  private readonly left: number;
  private readonly top: number;
  private readonly width: number;
  private readonly height: number;
  private readonly depths: Float32Array;

  constructor([left, top, right, bottom]: Rectangle, pixelSize: number) {
    const pixels = ((right - left) * (bottom - top)) / pixelSize ** 2;
    const step = (this.step = pixelSize * Math.max(1, Math.ceil(Math.sqrt(pixels / MAX_SAMPLES))));
    this.left = (Math.floor(left / step) - 1) * step + pixelSize / 2;
    this.top = (Math.floor(top / step) - 1) * step + pixelSize / 2;
    this.width = Math.ceil((right - this.left) / step) + 1;
    this.height = Math.ceil((bottom - this.top) / step) + 1;
    this.depths = new Float32Array(this.width * this.height).fill(Infinity);
    this.rectangle = [this.left - step, this.top - step, this.left + this.width * step, this.top + this.height * step];
  }

  /** Whether all samples in and around a rectangle are nearer than a depth. */
  hides(minX: number, minY: number, maxX: number, maxY: number, depth: number): boolean {
    const { depths, width, left, top } = this;
    const perStep = 1 / this.step;
    const firstColumn = Math.max(Math.floor((minX - left) * perStep), 0) | 0;
    const lastColumn = Math.min(Math.ceil((maxX - left) * perStep), width - 1) | 0;
    const lastRow = Math.min(Math.ceil((maxY - top) * perStep), this.height - 1) | 0;
    const limit = inFrontOf(depth);
    for (let row = Math.max(Math.floor((minY - top) * perStep), 0) | 0; row <= lastRow; row++) {
      for (let at = row * width + firstColumn, last = row * width + lastColumn; at <= last; at++) {
        if (depths[at] >= limit) return false;
      }
    }
    return true;
  }

  /**
   * Draws the polygon that has been projected, or with a `test`, shows that each sample at which nothing is nearer.
   * Returns the number of samples that the polygon covers, or -1 if the test has ended the scan.
   */
  scan({ projected, depths: cornerDepths, cornerCount, rectangle }: LocalVolume, test: SampleTest | null): number {
    const { depths, width, left, top, step } = this;
    const perStep = 1 / step;
    if (Math.ceil((rectangle[0] - left) * perStep) > (rectangle[2] - left) * perStep) return 0;
    const lastRow = Math.min(Math.floor((rectangle[3] - top) * perStep), this.height - 1) | 0;
    let covered = 0;
    for (let row = Math.max(Math.ceil((rectangle[1] - top) * perStep), 0) | 0; row <= lastRow; row++) {
      const y = top + row * step;
      let minX = Infinity, maxX = -Infinity, firstDepth = 0, lastDepth = 0; // prettier-ignore
      for (let i = 0, previous = cornerCount - 1; i < cornerCount; previous = i++) {
        // Each edge is followed downwards, so that neighbours agree on it and leave no crack.
        const from = projected[2 * i + 1] < projected[2 * previous + 1] ? i : previous;
        const to = i + previous - from;
        const fromY = projected[2 * from + 1], toY = projected[2 * to + 1]; // prettier-ignore
        if (y < fromY || y > toY || fromY === toY) continue;
        const share = (y - fromY) / (toY - fromY);
        const x = projected[2 * from] + share * (projected[2 * to] - projected[2 * from]);
        const depth = cornerDepths[from] + share * (cornerDepths[to] - cornerDepths[from]);
        firstDepth = x < minX ? depth : firstDepth;
        lastDepth = x > maxX ? depth : lastDepth;
        minX = x < minX ? x : minX;
        maxX = x > maxX ? x : maxX;
      }
      if (!(minX < maxX)) continue;
      const first = Math.max(Math.ceil((minX - left) * perStep), 0) | 0;
      const last = Math.min(Math.floor((maxX - left) * perStep), width - 1) | 0;
      const slope = (lastDepth - firstDepth) / (maxX - minX);
      const rise = slope * step;
      let depth = firstDepth + slope * (left + first * step - minX);
      covered += Math.max(last - first + 1, 0);
      for (let column = first, at = row * width + first; column <= last; column++, at++, depth += rise) {
        if (test === null) {
          if (depth < depths[at]) depths[at] = depth;
        } else if (depths[at] >= inFrontOf(depth) && test(left + column * step, y, depth)) return -1;
      }
    }
    return covered;
  }
}
