import type { Frame } from "./frame.js";
import { TrianglePoint } from "./pointTriangle.js";
import { SweptRegion } from "./sweptRegion.js";

/**
 * A ball that moves from the query's origin. Slabs treat it as a box, whose corners reach far into a fine mesh, so each
 * box is also held against one plane: the one that faces the ball as it comes to that centre.
 */
export class SweptBall extends SweptRegion {
  private readonly nearest = new TrianglePoint();
  private matrix: Float64Array = new Float64Array(16);
  // The plane's normal, from the ball, and how far the whole motion leads along it.
  private x: number = NaN;
  private y: number = NaN;
  private z: number = NaN;
  private approach: number = NaN;

  override enter(frame: Frame): void {
    super.enter(frame);
    this.matrix = frame.matrix;
  }

  override scoreBounds(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number): number {
    const entry = super.scoreBounds(minX, minY, minZ, maxX, maxY, maxZ);
    if (!(entry <= 1)) return Infinity;
    const { matrix: m } = this;
    const halfX = (maxX - minX) / 2, halfY = (maxY - minY) / 2, halfZ = (maxZ - minZ) / 2; // prettier-ignore
    const a = minX + halfX, b = minY + halfY, c = minZ + halfZ; // prettier-ignore
    const centerX = (this.x = a * m[0] + b * m[4] + c * m[8] + m[12]);
    const centerY = (this.y = a * m[1] + b * m[5] + c * m[9] + m[13]);
    const centerZ = (this.z = a * m[2] + b * m[6] + c * m[10] + m[14]);
    this.facePoint();
    const { x, y, z } = this;
    const reach =
      halfX * Math.abs(x * m[0] + y * m[1] + z * m[2]) +
      halfY * Math.abs(x * m[4] + y * m[5] + z * m[6]) +
      halfZ * Math.abs(x * m[8] + y * m[9] + z * m[10]);
    const gap = x * centerX + y * centerY + z * centerZ - reach - this.radius;
    return gap > 0 ? Math.max(entry, gap / Math.max(this.approach, 0)) : entry;
  }

  /** Whether the ball may touch a triangle in the query's space, within a share of its motion. */
  mayTouch(p: Float64Array, limit: number): boolean {
    const { nearest, motion, radius } = this;
    const dx = motion[0], dy = motion[1], dz = motion[2]; // prettier-ignore
    const reach = radius + limit * Math.sqrt(dx * dx + dy * dy + dz * dz);
    if (!nearest.find(p, reach * reach)) return false;
    // The triangle lies behind the plane through its nearest point.
    const distance = Math.sqrt(nearest.distance);
    if (distance <= radius) return true;
    const approach = nearest.coordinate(p, 0) * dx + nearest.coordinate(p, 1) * dy + nearest.coordinate(p, 2) * dz;
    return (distance - radius) * distance <= limit * approach;
  }

  /** Turns the point in `x`, `y` and `z` into its direction from where the ball first meets it, or comes nearest. */
  private facePoint(): void {
    const { motion } = this;
    const dx = motion[0], dy = motion[1], dz = motion[2]; // prettier-ignore
    let { x, y, z } = this;
    const along = x * dx + y * dy + z * dz;
    const length = dx * dx + dy * dy + dz * dz;
    const discriminant = along * along - length * (x * x + y * y + z * z - 1);
    const time = Math.min(1, Math.max(0, (along - Math.sqrt(Math.max(0, discriminant))) / length));
    x -= time * dx;
    y -= time * dy;
    z -= time * dz;
    const scale = 1 / Math.sqrt(x * x + y * y + z * z);
    this.approach = (this.x = x * scale) * dx + (this.y = y * scale) * dy + (this.z = z * scale) * dz;
  }
}
