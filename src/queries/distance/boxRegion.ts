import type { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { gap } from "../../bvh/spatialTests.js";
import type { Frame } from "../frame.js";
import { Region } from "../region.js";

/** Scores a box by its distance from a box around the query's origin, or less. */
export class BoxDistanceRegion extends Region {
  private readonly half = new Float64Array(3);
  private matrix!: Float64Array;

  /** Takes the size of a box of the world, and writes its centre, which must be the query's origin. */
  setBox(boxes: Float64Array, at: number, center: Vector3): void {
    const { half } = this;
    for (let i = 0; i < 3; i++) half[i] = (boxes[at + 3 + i] - boxes[at + i]) / 2;
    center.set(boxes[at] + half[0], boxes[at + 1] + half[1], boxes[at + 2] + half[2]);
  }

  /** Scores every box as zero. */
  setEverywhere(): void {
    this.half.fill(2 ** 128);
  }

  enter({ matrix }: Frame): void {
    this.matrix = matrix;
  }

  scoreBounds(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number): number {
    if (!(minX <= maxX)) return Infinity;
    const { matrix: m, half } = this;
    const x = (maxX - minX) / 2, y = (maxY - minY) / 2, z = (maxZ - minZ) / 2; // prettier-ignore
    let sum = 0;
    for (let i = 0; i < 3; i++) {
      const center = (minX + x) * m[i] + (minY + y) * m[4 + i] + (minZ + z) * m[8 + i] + m[12 + i];
      const reach = x * Math.abs(m[i]) + y * Math.abs(m[4 + i]) + z * Math.abs(m[8 + i]) + half[i];
      sum += gap(center - reach, -center - reach);
    }
    return Math.sqrt(sum) / 2;
  }
}
