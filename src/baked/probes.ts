import { FromHalfFloat } from "@babylonjs/core/Misc/halfFloat.js";
import { PROBE_FACES, type ProbeGrid } from "./bakeData.js";

/** The floats of an ambient cube. */
export const CUBE_SIZE = 4 * PROBE_FACES;
/** What is left of a probe's weight for each test that it fails. It still counts where all the others fail more. */
const BLOCKED = 1e-4;
/** A probe fades out over this share of the spacing before the end of its reach. */
const FADE = 0.1;
/** A probe stands for its side of the cell once its share of that side is this large. */
const SAY = 0.05;

const saturate = (value: number): number => Math.min(Math.max(value, 0), 1);
const shares = [0, 0, 0];

/** The trilinear weight of a corner of the cell along one axis. */
function nearness(corner: number, axis: number): number {
  return (corner >> axis) & 1 ? shares[axis] : 1 - shares[axis];
}

/** The light at a point, from the probes around it that can see it. It is continuous wherever no wall is crossed. */
export function blendProbes({ origin, spacing, counts, light, reach }: ProbeGrid, point: number[]): Float32Array {
  const strides = [1, counts[0], counts[0] * counts[1]];
  const indices: number[] = Array(8).fill(0);
  const weights: number[] = Array(8).fill(1);
  for (let axis = 0; axis < 3; axis++) {
    const last = counts[axis] - 1;
    const place = saturate((point[axis] - origin[axis]) / spacing[axis] / last || 0) * last;
    const cell = Math.min(Math.floor(place), last - 1);
    shares[axis] = place - cell;
    for (let corner = 0; corner < 8; corner++) indices[corner] += (cell + ((corner >> axis) & 1)) * strides[axis];
  }
  for (let axis = 0; axis < 3; axis++) {
    // A probe beyond the edge of a room looks past both walls. What stops others on its side of the cell stops it too.
    const sides = [1, 1];
    for (let corner = 0; corner < 8; corner++) {
      const side = (corner >> axis) & 1;
      const free = reach[indices[corner] * PROBE_FACES + 2 * axis + side];
      const near = nearness(corner, axis);
      const hidden = free === 255 ? 0 : 1 - saturate(((free - 1) / 255 - 1 + near) / FADE);
      const say = saturate((nearness(corner, (axis + 1) % 3) * nearness(corner, (axis + 2) % 3)) / SAY);
      weights[corner] *= free ? near * (1 - hidden + BLOCKED) : 0;
      if (free) sides[side] = Math.min(sides[side], 1 - hidden * say + BLOCKED);
    }
    for (let corner = 0; corner < 8; corner++) weights[corner] *= sides[(corner >> axis) & 1];
  }
  const total = weights.reduce((sum, weight) => sum + weight);
  const cube = new Float32Array(CUBE_SIZE);
  weights.forEach((weight, corner) => {
    if (!weight) return;
    for (let i = 0; i < CUBE_SIZE; i++)
      cube[i] += (weight / total) * FromHalfFloat(light[indices[corner] * CUBE_SIZE + i]);
  });
  return cube;
}
