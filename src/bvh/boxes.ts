import { EMPTY_BOUND } from "./layout.js";
import { Box } from "../math/constants.js";

const FLOAT_MAX = 2 ** 128 - 2 ** 104;

/** Brings a padded box back into the range of f32. Its planes are `step` floats apart. */
export function clampBox(floats: Float32Array, at: number, step: number): void {
  for (let plane = 0; plane < Box.Floats; plane++, at += step) {
    floats[at] = Math.min(Math.max(floats[at], -FLOAT_MAX), FLOAT_MAX);
  }
}

export function storeEmptyBox(floats: Float32Array, at: number, step: number): void {
  floats[at] = floats[at + 2 * step] = floats[at + 4 * step] = EMPTY_BOUND;
  floats[at + step] = floats[at + 3 * step] = floats[at + 5 * step] = -EMPTY_BOUND;
}

// Math.min and Math.max compile to branches, which geometry makes unpredictable. These two do not. They err by 2^-53
// of the larger argument, so they suit values that are padded afterwards, or that only steer a heuristic.

export function fastMin(a: number, b: number): number {
  return (a + b - Math.abs(a - b)) * 0.5;
}

export function fastMax(a: number, b: number): number {
  return (a + b + Math.abs(a - b)) * 0.5;
}
