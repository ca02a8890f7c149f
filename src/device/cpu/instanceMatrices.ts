import { instanceAt } from "../../bvh/instances.js";
import { invertLinear } from "../../math/invert.js";
import type { Candidate } from "./traversal.js";
import type { Tree } from "../../bvh/tree.js";

// The matrices that `RayQuery` reports: twelve numbers, row by row.

const inverse = new Float64Array(12);

export function objectToWorld({ floats }: Tree, { instanceIndex }: Candidate): number[] {
  const at = instanceAt(instanceIndex);
  return Array.from(floats.subarray(at, at + 12));
}

export function worldToObject({ floats }: Tree, { instanceIndex }: Candidate): number[] {
  const at = instanceAt(instanceIndex);
  invertLinear(floats, at, inverse);
  return [0, 4, 8].flatMap((row) => {
    // Adding zero turns -0 into 0.
    const [x, y, z] = inverse.subarray(row, row + 3).map((entry) => entry + 0);
    return [x, y, z, 0 - (x * floats[at + 3] + y * floats[at + 7] + z * floats[at + 11])];
  });
}

/** @param w 1 for a point, 0 for a direction. */
export function transform(m: number[], [x, y, z]: number[], w: number): number[] {
  return [0, 4, 8].map((row) => m[row] * x + m[row + 1] * y + m[row + 2] * z + m[row + 3] * w);
}

export function transpose(m: number[]): number[] {
  return m.map((_, i) => m[(i % 3) * 4 + Math.floor(i / 3)]);
}
