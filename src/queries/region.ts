import { NodeWord } from "../bvh/layout.js";
import { Index } from "../math/constants.js";
import type { Frame } from "./frame.js";

/** The bounds callback of a walk. */
export abstract class Region {
  /** Boxes are in this frame from now on. */
  abstract enter(frame: Frame): void;

  /** Zero or more, never NaN. Boxes are visited from the lowest rating up, and not at all above the walk's limit. */
  abstract rate(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number): number;

  /** Rates a node's four children. */
  rateNode(floats: Float32Array, node: number, ratings: Float64Array): void {
    for (let lane = 0, at = node & Index.Mask; lane < 4; lane++, at++) {
      ratings[lane] = this.rate(
        floats[at + NodeWord.MinX],
        floats[at + NodeWord.MinY],
        floats[at + NodeWord.MinZ],
        floats[at + NodeWord.MaxX],
        floats[at + NodeWord.MaxY],
        floats[at + NodeWord.MaxZ],
      );
    }
  }

  /** A quick way to tell that the triangle of a record is beyond the walk's limit, if there is one. */
  excludes(_floats: Float32Array, _record: number, _walk: { tMax: number }): boolean {
    return false;
  }
}

/** Rates a box by its squared distance from the query's origin, or less if the frame is sheared. */
export class BallRegion extends Region {
  private x: number = NaN;
  private y: number = NaN;
  private z: number = NaN;
  /** A quarter of the frame's, since gaps are doubled. */
  private weightX: number = NaN;
  private weightY: number = NaN;
  private weightZ: number = NaN;

  enter({ inverse, weights }: Frame): void {
    this.x = inverse[12];
    this.y = inverse[13];
    this.z = inverse[14];
    this.weightX = weights[0] / 4;
    this.weightY = weights[1] / 4;
    this.weightZ = weights[2] / 4;
  }

  rate(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number): number {
    const { x, y, z, weightX, weightY, weightZ } = this;
    return gap(minX - x, x - maxX) * weightX + gap(minY - y, y - maxY) * weightY + gap(minZ - z, z - maxZ) * weightZ;
  }

  /** As `rate`, with the fields read once: nearest points spend most of their time here. */
  override rateNode(floats: Float32Array, node: number, ratings: Float64Array): void {
    const { x, y, z, weightX, weightY, weightZ } = this;
    for (let lane = 0, at = node & Index.Mask; lane < 4; lane++, at++) {
      ratings[lane] =
        gap(floats[at + NodeWord.MinX] - x, x - floats[at + NodeWord.MaxX]) * weightX +
        gap(floats[at + NodeWord.MinY] - y, y - floats[at + NodeWord.MaxY]) * weightY +
        gap(floats[at + NodeWord.MinZ] - z, z - floats[at + NodeWord.MaxZ]) * weightZ;
    }
  }

  /** Most triangles lie wholly beyond the limit in the direction of their centre. */
  override excludes(floats: Float32Array, record: number, { tMax }: { tMax: number }): boolean {
    const at = record & Index.Mask;
    const ax = floats[at] - this.x, ay = floats[at + 1] - this.y, az = floats[at + 2] - this.z; // prettier-ignore
    const bx = floats[at + 4] - this.x, by = floats[at + 5] - this.y, bz = floats[at + 6] - this.z; // prettier-ignore
    const cx = floats[at + 8] - this.x, cy = floats[at + 9] - this.y, cz = floats[at + 10] - this.z; // prettier-ignore
    const sumX = ax + bx + cx, sumY = ay + by + cy, sumZ = az + bz + cz; // prettier-ignore
    const x = sumX * this.weightX, y = sumY * this.weightY, z = sumZ * this.weightZ; // prettier-ignore
    const reach = Math.sqrt(tMax * (x * sumX + y * sumY + z * sumZ)) * 0.5;
    const isBeyond = +(x * ax + y * ay + z * az > reach) & +(x * bx + y * by + z * bz > reach);
    return (isBeyond & +(x * cx + y * cy + z * cz > reach)) !== 0;
  }
}

/** The square of twice whichever is positive. Unlike `Math.max`, it has no branch to mispredict. */
function gap(below: number, above: number): number {
  const twice = below + Math.abs(below) + (above + Math.abs(above));
  return twice * twice;
}
