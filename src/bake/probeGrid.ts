import type { ProbeGrid } from "../baked/bakeData.js";
import { CapacityError } from "../dxr/errors.js";
import type { BakeRequest } from "./bakeOptions.js";

type Triple = [number, number, number];
export type GridPlan = Pick<ProbeGrid, "origin" | "spacing" | "counts">;

const DEFAULT_PROBES = 4096;
const MAX_PROBES = 2 ** 17;

export function countProbes({ counts }: Pick<GridPlan, "counts">): number {
  return counts[0] * counts[1] * counts[2];
}

/** Probes stand in the middles of the box's cells, and so off the floors and walls that bound it. */
export function planProbes(sceneBox: Float64Array, { probeBounds: given, probeSpacing }: BakeRequest): GridPlan {
  const box = given ? [given.min, given.max].flatMap(({ x, y, z }) => [x, y, z]) : sceneBox;
  const sides = [0, 1, 2].map((axis) => box[axis + 3] - box[axis]);
  const countsAt = (step: number): Triple => sides.map((side) => Math.max(2, Math.round(side / step))) as Triple;
  let step = probeSpacing ?? (Math.max(...sides) || 1);
  for (let i = 0; !probeSpacing && i < 100 && countProbes({ counts: countsAt(0.9 * step) }) <= DEFAULT_PROBES; i++) {
    step *= 0.9;
  }
  const counts = countsAt(step);
  if (countProbes({ counts }) > MAX_PROBES) {
    throw new CapacityError(
      `probeSpacing: ${step} gives ${countProbes({ counts })} probes, and a bake holds ${MAX_PROBES}`,
    );
  }
  const spacing = sides.map((side, axis) => Math.max(side / counts[axis], step / 2)) as Triple;
  const origin = sides.map((side, axis) => box[axis] + (side - (counts[axis] - 1) * spacing[axis]) / 2) as Triple;
  return { origin, spacing, counts };
}
