import { laneMax, laneMin } from "../bvh/nodes.js";
import { boxDistances, gap, leafWithinBall } from "../bvh/spatialTests.js";
import type { Tree } from "../bvh/tree.js";
import { Index } from "../math/constants.js";
import type { Frame } from "./frame.js";

/** The volume of a spatial query, as a score for each box. */
export abstract class Region {
  /** Boxes are in this frame from now on. */
  abstract enter(frame: Frame): void;

  /** Zero or more, never NaN. Boxes are visited from the lowest score up, and not at all above the walk's limit. */
  abstract scoreBounds(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number): number;

  /** Scores a node's four children. */
  scoreNode(floats: Float32Array, node: number, scores: Float64Array): void {
    for (let lane = 0, at = node & Index.Mask; lane < 4; lane++, at++) {
      scores[lane] = this.scoreBounds(
        laneMin(floats, at, 0),
        laneMin(floats, at, 1),
        laneMin(floats, at, 2),
        laneMax(floats, at, 0),
        laneMax(floats, at, 1),
        laneMax(floats, at, 2),
      );
    }
  }

  /** A bit for each triangle of a leaf. It may be cleared where that is clearly beyond the walk's limit. */
  sift(_tree: Tree, _first: number, size: number, _walk: { tMax: number }): number {
    return (1 << size) - 1;
  }
}

/** Scores a box by its squared distance from the query's origin, or less if the frame is sheared. */
export class BallRegion extends Region {
  x: number = NaN;
  y: number = NaN;
  z: number = NaN;
  /** A quarter of the frame's weights, since gaps are doubled. */
  weightX: number = NaN;
  weightY: number = NaN;
  weightZ: number = NaN;

  enter({ inverse, weights }: Frame): void {
    this.x = inverse[12];
    this.y = inverse[13];
    this.z = inverse[14];
    this.weightX = weights[0] / 4;
    this.weightY = weights[1] / 4;
    this.weightZ = weights[2] / 4;
  }

  scoreBounds(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number): number {
    const { x, y, z, weightX, weightY, weightZ } = this;
    return gap(minX - x, x - maxX) * weightX + gap(minY - y, y - maxY) * weightY + gap(minZ - z, z - maxZ) * weightZ;
  }

  override scoreNode(floats: Float32Array, node: number, scores: Float64Array): void {
    boxDistances(this, floats, node, scores);
  }

  override sift(tree: Tree, first: number, size: number, walk: { tMax: number }): number {
    return leafWithinBall(this, tree, first, size, walk);
  }
}
