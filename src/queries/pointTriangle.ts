import type { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";

/** Below this squared sine, two edges' cross product loses too much to cancellation. */
const NEEDLE = 2 ** -8;
/** Below this one, a triangle's width is the rounding of its corners. */
const SLIVER = 2 ** -96;

/** The point of a triangle that is nearest to something. */
export class TrianglePoint {
  /** The weights of the second and third corners. */
  u: number = NaN;
  v: number = NaN;
  /** Squared. */
  distance: number = NaN;

  /**
   * Finds the point nearest to the origin, on triangles with no area too. Returns false, with the fields undefined,
   * if its squared distance is above `limit`.
   */
  find(corners: Float64Array, limit: number): boolean {
    const ax = corners[0], ay = corners[1], az = corners[2]; // prettier-ignore
    const ux = corners[3] - ax, uy = corners[4] - ay, uz = corners[5] - az; // prettier-ignore
    let vx = corners[6] - ax, vy = corners[7] - ay, vz = corners[8] - az; // prettier-ignore
    const uu = ux * ux + uy * uy + uz * uz;
    const vv = vx * vx + vy * vy + vz * vz;
    const uv = ux * vx + uy * vy + uz * vz;
    // A needle's second edge is taken square to its first, which keeps the plane and the area.
    const lean = uv * uv > (1 - NEEDLE) * uu * vv ? uv / uu : 0;
    vx -= lean * ux;
    vy -= lean * uy;
    vz -= lean * uz;
    const nx = uy * vz - uz * vy, ny = uz * vx - ux * vz, nz = ux * vy - uy * vx; // prettier-ignore
    const area = nx * nx + ny * ny + nz * nz;
    // Times the area. Negative beyond the edge that is opposite the corner.
    let weightA = -1, weightB = -1, weightC = -1; // prettier-ignore
    if (area > SLIVER * uu * vv) {
      const height = nx * ax + ny * ay + nz * az;
      if (height * height > limit * area) return false;
      const qx = ny * az - nz * ay, qy = nz * ax - nx * az, qz = nx * ay - ny * ax; // prettier-ignore
      weightC = qx * ux + qy * uy + qz * uz;
      weightB = -(qx * vx + qy * vy + qz * vz) - lean * weightC;
      weightA = area - weightB - weightC;
      if (weightA >= 0 && weightB >= 0 && weightC >= 0) {
        this.u = weightB / area;
        this.v = weightC / area;
        this.distance = (height * height) / area;
        return true;
      }
    }
    this.distance = Infinity;
    if (weightA < 0) this.tryEdge(corners, 3, 6);
    if (weightB < 0) this.tryEdge(corners, 0, 6);
    if (weightC < 0) this.tryEdge(corners, 0, 3);
    return this.distance <= limit;
  }

  /** One coordinate of the point. */
  coordinate(corners: Float64Array, axis: number): number {
    const a = corners[axis];
    return a + this.u * (corners[3 + axis] - a) + this.v * (corners[6 + axis] - a);
  }

  /** The unit vector from the point to what it is nearest to. */
  directionToRef(corners: Float64Array, result: Vector3): Vector3 {
    return result.set(this.gap(corners, 0), this.gap(corners, 1), this.gap(corners, 2)).normalize();
  }

  protected gap(corners: Float64Array, axis: number): number {
    return -this.coordinate(corners, axis);
  }

  /** Moves to `share` of the way between the corners that start at `from` and at a later `to`. */
  protected setOnEdge(from: number, to: number, share: number): void {
    this.u = from === 3 ? 1 - share : to === 3 ? share : 0;
    this.v = to === 6 ? share : 0;
  }

  private tryEdge(corners: Float64Array, from: number, to: number): void {
    const x = corners[from], y = corners[from + 1], z = corners[from + 2]; // prettier-ignore
    const ex = corners[to] - x, ey = corners[to + 1] - y, ez = corners[to + 2] - z; // prettier-ignore
    const along = -(x * ex + y * ey + z * ez);
    const length = ex * ex + ey * ey + ez * ez;
    const share = along <= 0 ? 0 : along >= length ? 1 : along / length;
    const px = x + share * ex, py = y + share * ey, pz = z + share * ez; // prettier-ignore
    const distance = px * px + py * py + pz * pz;
    if (distance >= this.distance) return;
    this.distance = distance;
    this.setOnEdge(from, to, share);
  }
}
