import type { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";

/** Coordinates in a plane. The axes are unit vectors, and the cross product of `u` and `v` is the normal. */
export class PlaneBasis {
  readonly normal: Vector3;
  readonly d: number;
  readonly u: Vector3;
  readonly v: Vector3;

  constructor({ normal: { x, y, z }, d }: Plane) {
    const length = Math.hypot(x, y, z);
    const normal = (this.normal = new Vector3(x / length, y / length, z / length));
    this.d = d / length;
    // In a wall, v points up. A plane that is square to an axis gets the other two, and so exact coordinates.
    const u = Vector3.Cross(Math.abs(normal.y) < 0.999 ? Vector3.UpReadOnly : new Vector3(0, 0, -normal.y), normal);
    const size = u.length();
    this.u = u.set(u.x / size, u.y / size, u.z / size);
    this.v = Vector3.Cross(normal, u);
  }

  /** The point of the plane that is nearest to another. */
  project(x: number, y: number, z: number, result: Vector3): Vector3 {
    const { normal: n, d } = this;
    const height = n.x * x + n.y * y + n.z * z;
    return result.set(x - height * n.x - d * n.x, y - height * n.y - d * n.y, z - height * n.z - d * n.z);
  }
}
