// How large a source is in the world, and the space in which it is charted.
import { inRanges, type Steps } from "../../device/cpu/steps.js";
import type { ChartSource } from "./atlasPlan.js";
import { crossEdges, dot, STEP_TRIANGLES } from "./surface.js";

export interface Metric {
  /** Three rows of three. It has the mean proportions of the uses, and leaves the source with an area of 1. */
  transform: number[];
  /** In the world, for each use. */
  areas: Float64Array;
}

/** Triangles are summed by direction, in a grid of this many squared for each axis, so that a use takes constant time. */
const BINS_ACROSS = 5;

export function* measureSource({ positions, indices, uses }: ChartSource): Steps<Metric> {
  const sums = new Float64Array(9 * BINS_ACROSS ** 2);
  const cross = new Float64Array(3);
  const bin = (slope: number): number => Math.round(((slope + 1) / 2) * (BINS_ACROSS - 1));
  const addTriangles = (first: number, end: number): void => {
    for (let t = first; t < end; t++) {
      crossEdges(positions, indices[3 * t], indices[3 * t + 1], indices[3 * t + 2], cross);
      const x = Math.abs(cross[0]), y = Math.abs(cross[1]), z = Math.abs(cross[2]); // prettier-ignore
      if (!(x + y + z > 0 && x + y + z < Infinity)) continue;
      const axis = x >= y && x >= z ? 0 : y >= z ? 1 : 2;
      const row = axis * BINS_ACROSS + bin(cross[(axis + 1) % 3] / cross[axis]);
      const at = 3 * (row * BINS_ACROSS + bin(cross[(axis + 2) % 3] / cross[axis]));
      for (let i = 0; i < 3; i++) sums[at + i] += (Math.sign(cross[axis]) * cross[i]) / 2;
    }
  };
  yield* inRanges(indices.length / 3, addTriangles, STEP_TRIANGLES);
  const bins = Array.from({ length: sums.length / 3 }, (_, i) => sums.subarray(3 * i, 3 * i + 3)).filter((sum) =>
    sum.some(Boolean),
  );
  /** Under a matrix M, from the dot products of its axes: an area vector n becomes √(nᵀ adj(MᵀM) n) long. */
  const areaUnder = ([xx, xy, xz, yy, yz, zz]: number[]): number => {
    let area = 0;
    for (const { 0: x, 1: y, 2: z } of bins) {
      const squares = x * x * (yy * zz - yz * yz) + y * y * (xx * zz - xz * xz) + z * z * (xx * yy - xy * xy);
      const products = x * y * (xz * yz - xy * zz) + x * z * (xy * yz - xz * yy) + y * z * (xy * xz - xx * yz);
      area += Math.sqrt(Math.max(squares + 2 * products, 0));
    }
    return area;
  };

  const areas = new Float64Array(uses.length);
  const mean = [0, 0, 0, 0, 0, 0];
  const addUses = (first: number, end: number): void => {
    for (let use = first; use < end; use++) {
      const m = uses[use].matrix;
      const axes = [m[0], m[1], m[2], m[4], m[5], m[6], m[8], m[9], m[10]];
      const gram = [0, 1, 2, 4, 5, 8].map((i) => dot(axes, Math.floor(i / 3), axes, i % 3));
      areas[use] = areaUnder(gram);
      gram.forEach((value, i) => (mean[i] += value));
    }
  };
  yield* inRanges(uses.length, addUses, 512);

  // The Cholesky factor. A mesh that is scaled flat keeps a little thickness.
  const floor = 1e-12 * (mean[0] + mean[3] + mean[5]);
  const [xx, xy, xz, yy, yz, zz] = mean.map((value) => value / (areaUnder(mean) || 1));
  const least = floor / (areaUnder(mean) || 1) || 1;
  const a = Math.sqrt(Math.max(xx, least));
  const b = Math.sqrt(Math.max(yy - (xy / a) ** 2, least));
  const c = (yz - (xy * xz) / (a * a)) / b;
  const d = Math.sqrt(Math.max(zz - (xz / a) ** 2 - c * c, least));
  return { transform: [a, xy / a, xz / a, 0, b, c, 0, 0, d], areas };
}
