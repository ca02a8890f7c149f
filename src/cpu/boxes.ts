import { EMPTY_BOUND } from "../bvh/layout.js";

/** A box is minimum x, maximum x, minimum y and so on, as a node's planes are. */
export const BOX_FLOATS = 6;

const FLOAT_MAX = 2 ** 128 - 2 ** 104;
/** More than rounding to f32 moves a number: in proportion, and among the subnormals. */
const RELATIVE_ROUNDING = 2 ** -24 + 2 ** -40;
const ABSOLUTE_ROUNDING = 2 ** -126;

/** Stores one axis of a box, grown by `padding` and rounded outward. Its planes are `step` floats apart. */
export function storePaddedAxis(
  floats: Float32Array,
  at: number,
  step: number,
  min: number,
  max: number,
  padding: number,
): void {
  const growth = padding + (Math.abs(min) + Math.abs(max) + padding) * RELATIVE_ROUNDING + ABSOLUTE_ROUNDING;
  floats[at] = min - growth;
  floats[(at + step) | 0] = max + growth;
  if (growth > 2 ** 100) clampAxis(floats, at, step);
}

function clampAxis(floats: Float32Array, at: number, step: number): void {
  for (const plane of [at, at + step]) floats[plane] = Math.min(Math.max(floats[plane], -FLOAT_MAX), FLOAT_MAX);
}

export function storeEmptyBox(floats: Float32Array, at: number, step: number): void {
  for (let plane = 0; plane < BOX_FLOATS; plane++) floats[at + plane * step] = plane & 1 ? -EMPTY_BOUND : EMPTY_BOUND;
}

// Math.min and Math.max compile to branches, which geometry makes unpredictable. These two do not. They err by 2^-53
// of the larger argument, so they suit values that are padded afterwards, or that only steer a heuristic.

export function fastMin(a: number, b: number): number {
  return (a + b - Math.abs(a - b)) * 0.5;
}

export function fastMax(a: number, b: number): number {
  return (a + b + Math.abs(a - b)) * 0.5;
}
