import type { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Batch } from "./plainBatch.js";

const STEPS = 256;
const starts = new Int32Array(STEPS + 1);
const distances: number[] = [];

/** Those that are recorded, roughly from front to back, so that the depth test saves most of the shading. */
export function sortFrontToBack(batches: readonly Batch[], eye: Vector3): Batch[] {
  let [nearest, farthest] = [Infinity, 0];
  for (let i = 0; i < batches.length; i++) {
    // The fourth root gives near things finer steps.
    const distance = (distances[i] = Math.min(Math.sqrt(Math.sqrt(batches[i].squaredDistanceFrom(eye))) || 0, 1e30));
    nearest = Math.min(nearest, distance);
    farthest = Math.max(farthest, distance);
  }
  const scale = (STEPS - 1) / (farthest - nearest || 1);
  const stepOf = (i: number): number => ((distances[i] - nearest) * scale) | 0;
  starts.fill(0);
  for (let i = 0; i < batches.length; i++) if (batches[i].recording) starts[stepOf(i) + 1]++;
  for (let step = 0; step < STEPS; step++) starts[step + 1] += starts[step];
  const sorted = new Array<Batch>(starts[STEPS]);
  for (let i = 0; i < batches.length; i++) if (batches[i].recording) sorted[starts[stepOf(i)]++] = batches[i];
  return sorted;
}
