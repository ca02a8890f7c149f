import { laneMax, laneMin } from "../bvh/nodes.js";
import { Index } from "../math/constants.js";
import type { Frame } from "./frame.js";
import { Region } from "./region.js";

/** Stands for 1/0. Finite, so that no product is NaN. */
const STEEP = 1e200;
/** Covers the rounding of a change of frame, as a share of the coordinates. */
const ROUNDING = 2 ** -40;

/**
 * A rounded box that starts at the query's origin and moves. It scores a box by the share of the motion at which
 * they first meet, and as infinite if they never do.
 */
export class SweptRegion extends Region {
  /** Three vectors from the centre, whose sums and differences are the corners. */
  readonly halfAxes = [0, 0, 0, 0, 0, 0, 0, 0, 0];
  readonly motion = [0, 0, 0];
  radius: number = 0;
  /** For each axis of the frame: where the low and the high side start, and 1 over the motion. */
  private readonly slabs = [NaN, NaN, NaN, NaN, NaN, NaN, NaN, NaN, NaN];

  enter({ inverse }: Frame): void {
    const { halfAxes, motion, slabs } = this;
    for (let axis = 0; axis < 3; axis++) {
      const x = inverse[axis];
      const y = inverse[4 + axis];
      const z = inverse[8 + axis];
      const center = inverse[12 + axis];
      const step = x * motion[0] + y * motion[1] + z * motion[2];
      let reach = this.radius * Math.sqrt(x * x + y * y + z * z);
      for (let i = 0; i < 9; i += 3) reach += Math.abs(x * halfAxes[i] + y * halfAxes[i + 1] + z * halfAxes[i + 2]);
      reach += (reach + Math.abs(center) + Math.abs(step)) * ROUNDING + 1e-100;
      slabs[3 * axis] = center - reach;
      slabs[3 * axis + 1] = center + reach;
      slabs[3 * axis + 2] = Math.abs(step) > 1 / STEEP ? 1 / step : STEEP;
    }
  }

  scoreBounds(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number): number {
    const { slabs } = this;
    const x0 = (minX - slabs[1]) * slabs[2], x1 = (maxX - slabs[0]) * slabs[2]; // prettier-ignore
    const y0 = (minY - slabs[4]) * slabs[5], y1 = (maxY - slabs[3]) * slabs[5]; // prettier-ignore
    const z0 = (minZ - slabs[7]) * slabs[8], z1 = (maxZ - slabs[6]) * slabs[8]; // prettier-ignore
    const entry = Math.max(slabs[2] < 0 ? x1 : x0, slabs[5] < 0 ? y1 : y0, slabs[8] < 0 ? z1 : z0, 0);
    const exit = Math.min(slabs[2] < 0 ? x0 : x1, slabs[5] < 0 ? y0 : y1, slabs[8] < 0 ? z0 : z1);
    return entry <= exit ? entry : Infinity;
  }

  /** A box at rest needs only comparisons, with no branch to mispredict. */
  override scoreNode(floats: Float32Array, node: number, scores: Float64Array): void {
    const { slabs } = this;
    if (slabs[2] !== STEEP || slabs[5] !== STEEP || slabs[8] !== STEEP) return super.scoreNode(floats, node, scores);
    const lowX = slabs[0], highX = slabs[1], lowY = slabs[3], highY = slabs[4], lowZ = slabs[6], highZ = slabs[7]; // prettier-ignore
    for (let lane = 0, at = node & Index.Mask; lane < 4; lane++, at++) {
      const x = +(laneMin(floats, at, 0) <= highX) & +(laneMax(floats, at, 0) >= lowX);
      const y = +(laneMin(floats, at, 1) <= highY) & +(laneMax(floats, at, 1) >= lowY);
      const z = +(laneMin(floats, at, 2) <= highZ) & +(laneMax(floats, at, 2) >= lowZ);
      scores[lane] = 1 / (x & y & z) - 1;
    }
  }

  /** Writes a box around the whole way, in the frame that it has entered. */
  bound(box: Float64Array): void {
    const { slabs } = this;
    for (let axis = 0; axis < 3; axis++) {
      const step = 1 / slabs[3 * axis + 2];
      box[axis] = slabs[3 * axis] + (step < 0 ? step : 0);
      box[axis + 3] = slabs[3 * axis + 1] + (step < 0 ? 0 : step);
    }
  }

  /** Takes the shape of the box with these half sizes under a matrix, whose translation it ignores. */
  setBox(halfSizes: ArrayLike<number>, m: ArrayLike<number>): void {
    for (let i = 0; i < 9; i++) this.halfAxes[i] = halfSizes[(i / 3) | 0] * m[i + ((i / 3) | 0)];
  }
}
