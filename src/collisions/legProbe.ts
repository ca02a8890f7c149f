import type { BoxProbe } from "../accel/boxTree.js";
import type { Leg } from "../babylon/collisionHooks.js";
import { MARGIN } from "./meshCollision.js";

/** Of a position: Babylon scales each world matrix by the ellipsoid, and rounds the result to f32. */
const ROUNDING = 2 ** -21;

/** Collects the boxes in the world that the box around an ellipsoid passes through. */
export class LegProbe implements BoxProbe {
  readonly search = { tMax: 1, steps: 0 };
  readonly entry: number = 0;
  readonly found: number[] = [];
  count: number = 0;
  /** For each axis: where the low and the high side start, and the motion. */
  private readonly slabs = new Float64Array(9);
  /** Around the whole way. */
  private readonly box = new Float64Array(6);
  /** Whether that box holds much more than the way. */
  private isLong: boolean = false;

  /** False if the leg is not finite. */
  start({ position, velocity, radius }: Leg): boolean {
    const speed = velocity.length();
    this.isLong = speed > 2;
    this.count = this.search.steps = 0;
    const widening = 1 + MARGIN * (1 + speed);
    const { x, y, z } = radius;
    return Number.isFinite(
      this.setAxis(0, position.x * x, velocity.x * x, widening * x) +
        this.setAxis(1, position.y * y, velocity.y * y, widening * y) +
        this.setAxis(2, position.z * z, velocity.z * z, widening * z),
    );
  }

  invertDirection(): void {}

  visit(index: number): void {
    this.found[this.count++] = index;
  }

  meets(boxes: Float64Array, at: number): boolean {
    const { box } = this;
    const x = +(boxes[at] <= box[3]) & +(boxes[at + 3] >= box[0]);
    const y = +(boxes[at + 1] <= box[4]) & +(boxes[at + 4] >= box[1]);
    const z = +(boxes[at + 2] <= box[5]) & +(boxes[at + 5] >= box[2]);
    return (x & y & z) !== 0 && (!this.isLong || this.crosses(boxes, at));
  }

  private crosses(boxes: Float64Array, at: number): boolean {
    const { slabs } = this;
    let entry = 0;
    let exit = 1;
    for (let axis = 0; axis < 3; axis++) {
      const motion = slabs[3 * axis + 2];
      if (motion === 0) continue;
      const low = (boxes[at + axis] - slabs[3 * axis + 1]) / motion;
      const high = (boxes[at + axis + 3] - slabs[3 * axis]) / motion;
      entry = Math.max(entry, Math.min(low, high));
      exit = Math.min(exit, Math.max(low, high));
    }
    return entry <= exit;
  }

  /** Returns the length of the box. */
  private setAxis(axis: number, center: number, motion: number, radius: number): number {
    const { slabs, box } = this;
    const reach = Math.abs(radius) + Math.abs(center) * ROUNDING;
    box[axis] = (slabs[3 * axis] = center - reach) + Math.min(0, motion);
    box[axis + 3] = (slabs[3 * axis + 1] = center + reach) + Math.max(0, motion);
    slabs[3 * axis + 2] = motion;
    return box[axis + 3] - box[axis];
  }
}
