import { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import { clearBox, emptyBoxes, transformBox } from "../math/bounds.js";
import type { Numbers } from "../math/matrices.js";

/** A box, with its margin, made ready to be placed in every frame: that takes half the work of `transformBox`. */
export class Extent {
  private readonly x: number = NaN;
  private readonly y: number = NaN;
  private readonly z: number = NaN;
  private readonly halfX: number = NaN;
  private readonly halfY: number = NaN;
  private readonly halfZ: number = NaN;

  constructor(bounds: Float64Array) {
    const box = emptyBoxes(1);
    transformBox(bounds, 0, Matrix.IdentityReadOnly.m, 0, box, 0);
    this.x = box[0] + (this.halfX = (box[3] - box[0]) / 2);
    this.y = box[1] + (this.halfY = (box[4] - box[1]) / 2);
    this.z = box[2] + (this.halfZ = (box[5] - box[2]) / 2);
  }

  place(m: Numbers, boxes: Float64Array, at: number): void {
    const { x, y, z, halfX, halfY, halfZ } = this;
    let sum = 0;
    for (let axis = 0; axis < 3; axis++) {
      const a = m[axis];
      const b = m[axis + 4];
      const c = m[axis + 8];
      const center = a * x + b * y + c * z + m[axis + 12];
      const reach = Math.abs(a) * halfX + Math.abs(b) * halfY + Math.abs(c) * halfZ;
      boxes[at + axis] = center - reach;
      boxes[at + axis + 3] = center + reach;
      sum += center + reach;
    }
    if (sum - sum !== 0) clearBox(boxes, at);
  }
}
