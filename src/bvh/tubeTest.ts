import { Index, Rounding } from "../math/constants.js";
import { fastMax } from "./boxes.js";
import { NodeWord } from "./layout.js";
import { TreeWalk } from "./treeWalk.js";

/** Relative to the coordinates. It covers the rounding of the test of a segment as well. */
enum Slack {
  Share = 2 ** -40,
}

/**
 * A ray with the radius `tolerance`, for what is ranked by its distance from the origin. A plain ray through widened
 * boxes is a square tube, and would visit thousands of points in the corners if they lie much closer than the radius.
 */
export class Tube extends TreeWalk {
  /** Taken off every score. */
  slack: number = NaN;

  /** For each of a node's children, no more than the rank of anything in it that is in the tube. Needs `start`. */
  scoreNode(floats: Float32Array, node: number, scores: Float64Array): void {
    const { nearX, nearY, nearZ, inverseX, inverseY, inverseZ } = this;
    for (let lane = 0, at = node & Index.Mask; lane < 4; lane++, at++) {
      const x = (floats[at + nearX] - this.nearOriginX) * inverseX;
      const y = (floats[at + nearY] - this.nearOriginY) * inverseY;
      const z = (floats[at + nearZ] - this.nearOriginZ) * inverseZ;
      const entry = fastMax(fastMax(x + Math.abs(x), y + Math.abs(y)), z + Math.abs(z)) * (0.5 - Rounding.Double);
      const isMet =
        +(entry <= (floats[at + (nearX ^ 4)] - this.farOriginX) * inverseX) &
        +(entry <= (floats[at + (nearY ^ 4)] - this.farOriginY) * inverseY) &
        +(entry <= (floats[at + (nearZ ^ 4)] - this.farOriginZ) * inverseZ);
      scores[lane] = isMet ? entry : Infinity;
      if (isMet) this.refine(floats, at, scores, lane);
    }
  }

  private refine(floats: Float32Array, at: number, scores: Float64Array, lane: number): void {
    const { directionX: dx, directionY: dy, directionZ: dz } = this;
    const halfX = (floats[at + NodeWord.MaxX] - floats[at + NodeWord.MinX]) * 0.5;
    const halfY = (floats[at + NodeWord.MaxY] - floats[at + NodeWord.MinY]) * 0.5;
    const halfZ = (floats[at + NodeWord.MaxZ] - floats[at + NodeWord.MinZ]) * 0.5;
    const x = floats[at + NodeWord.MinX] + halfX - this.originX;
    const y = floats[at + NodeWord.MinY] + halfY - this.originY;
    const z = floats[at + NodeWord.MinZ] + halfZ - this.originZ;
    const room = (Math.abs(x) + Math.abs(y) + Math.abs(z) + halfX + halfY + halfZ) * Slack.Share;
    const perSpeed = 1 / (dx * dx + dy * dy + dz * dz);
    // The axis from the ray to the box's centre may separate them.
    const depth = (x * dx + y * dy + z * dz) * perSpeed;
    const ax = x - depth * dx, ay = y - depth * dy, az = z - depth * dz; // prettier-ignore
    const length = ax * ax + ay * ay + az * az;
    const clearance = length - Math.abs(ax) * halfX - Math.abs(ay) * halfY - Math.abs(az) * halfZ;
    const isApart = clearance * Math.abs(clearance) > (this.tolerance + room) ** 2 * length;
    const gapX = Math.abs(x) - halfX - room, gapY = Math.abs(y) - halfY - room, gapZ = Math.abs(z) - halfZ - room; // prettier-ignore
    const twice = (gapX + Math.abs(gapX)) ** 2 + (gapY + Math.abs(gapY)) ** 2 + (gapZ + Math.abs(gapZ)) ** 2;
    scores[lane] = isApart ? Infinity : fastMax(scores[lane], Math.sqrt(twice * perSpeed) * 0.5) - this.slack;
  }
}
