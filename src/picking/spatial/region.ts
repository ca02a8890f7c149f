import type { Frame } from "./frame.js";

/** The bounds callback of a walk. There are only three kinds, so that a compiler can inline them all. */
export interface Region {
  /** Boxes are in this frame from now on. */
  enter(frame: Frame): void;
  /** Zero or more, never NaN. Boxes are visited from the lowest rating up, and not at all above the walk's limit. */
  rate(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number): number;
}

/** Rates a box by its squared distance from the query's origin, or less if the frame is sheared. */
export class BallRegion implements Region {
  private x: number = NaN;
  private y: number = NaN;
  private z: number = NaN;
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
    const x = twiceIfPositive(minX - this.x) + twiceIfPositive(this.x - maxX);
    const y = twiceIfPositive(minY - this.y) + twiceIfPositive(this.y - maxY);
    const z = twiceIfPositive(minZ - this.z) + twiceIfPositive(this.z - maxZ);
    return x * x * this.weightX + y * y * this.weightY + z * z * this.weightZ;
  }
}

/** Unlike `Math.max`, it has no branch to mispredict. */
function twiceIfPositive(value: number): number {
  return value + Math.abs(value);
}
