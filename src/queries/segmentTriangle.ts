import { TrianglePoint } from "./pointTriangle.js";
import { F64_ERROR } from "./tolerance.js";

function clampShare(value: number): number {
  return value > 0 ? (value < 1 ? value : 1) : 0;
}

/** The point of a triangle that is nearest to a segment. Either may have no extent. */
export class SegmentPoint extends TrianglePoint {
  /** Its start, then the vector to its end. */
  readonly segment = new Float64Array(6);
  /** How far along the segment its own nearest point is, from 0 to 1. */
  along: number = NaN;
  private readonly shifted = new Float64Array(9);
  private readonly end = new TrianglePoint();

  /** The nearest points are where the segment pierces the triangle, at one of its ends, or on an edge. */
  findForSegment(corners: Float64Array): void {
    const { segment } = this;
    this.distance = Infinity;
    this.tryPoint(corners, 0);
    if (segment[3] === 0 && segment[4] === 0 && segment[5] === 0) return;
    this.tryPoint(corners, 1);
    const crossing = this.planeCrossing(corners);
    if (crossing > 0 && crossing < 1) this.tryPoint(corners, crossing);
    this.tryEdgePair(corners, 0, 3);
    this.tryEdgePair(corners, 0, 6);
    this.tryEdgePair(corners, 3, 6);
  }

  protected override gap(corners: Float64Array, axis: number): number {
    return this.segment[axis] + this.along * this.segment[3 + axis] - this.coordinate(corners, axis);
  }

  private tryPoint(corners: Float64Array, along: number): void {
    const { segment, shifted, end } = this;
    for (let axis = 0; axis < 3; axis++) {
      const origin = segment[axis] + along * segment[3 + axis];
      for (let at = axis; at < 9; at += 3) shifted[at] = corners[at] - origin;
    }
    if (!end.find(shifted, this.distance)) return;
    this.u = end.u;
    this.v = end.v;
    this.distance = end.distance;
    this.along = along;
  }

  /** NaN or infinite if there is no one such place. */
  private planeCrossing(corners: Float64Array): number {
    const { segment } = this;
    const ux = corners[3] - corners[0], uy = corners[4] - corners[1], uz = corners[5] - corners[2]; // prettier-ignore
    let vx = corners[6] - corners[0], vy = corners[7] - corners[1], vz = corners[8] - corners[2]; // prettier-ignore
    // Squared up first, or the normal of a needle would be lost to cancellation.
    const lean = (ux * vx + uy * vy + uz * vz) / (ux * ux + uy * uy + uz * uz);
    vx -= lean * ux;
    vy -= lean * uy;
    vz -= lean * uz;
    const nx = uy * vz - uz * vy, ny = uz * vx - ux * vz, nz = ux * vy - uy * vx; // prettier-ignore
    const height = nx * (corners[0] - segment[0]) + ny * (corners[1] - segment[1]) + nz * (corners[2] - segment[2]);
    return height / (nx * segment[3] + ny * segment[4] + nz * segment[5]);
  }

  private tryEdgePair(corners: Float64Array, from: number, to: number): void {
    const { segment } = this;
    const dx = segment[3], dy = segment[4], dz = segment[5]; // prettier-ignore
    const ex = corners[to] - corners[from], ey = corners[to + 1] - corners[from + 1], ez = corners[to + 2] - corners[from + 2]; // prettier-ignore
    const rx = corners[from] - segment[0], ry = corners[from + 1] - segment[1], rz = corners[from + 2] - segment[2]; // prettier-ignore
    // Cross products keep their precision for lines that are nearly parallel. For parallel ones any start will do.
    const nx = dy * ez - dz * ey, ny = dz * ex - dx * ez, nz = dx * ey - dy * ex; // prettier-ignore
    const skew = (ry * ez - rz * ey) * nx + (rz * ex - rx * ez) * ny + (rx * ey - ry * ex) * nz;
    const start = clampShare(skew / (nx * nx + ny * ny + nz * nz));
    const de = dx * ex + dy * ey + dz * ez;
    const share = clampShare((start * de - (rx * ex + ry * ey + rz * ez)) / (ex * ex + ey * ey + ez * ez));
    const along = clampShare((share * de + (rx * dx + ry * dy + rz * dz)) / (dx * dx + dy * dy + dz * dz));
    const x = rx + share * ex - along * dx, y = ry + share * ey - along * dy, z = rz + share * ez - along * dz; // prettier-ignore
    const distance = x * x + y * y + z * z;
    if (distance >= this.distance) return;
    this.distance = distance;
    this.along = along;
    this.setOnEdge(from, to, share);
  }
}

/** What rounding can do to a distance between things with these coordinates. */
export function roundingOf(coordinates: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < coordinates.length; i++) sum += Math.abs(coordinates[i]);
  return sum * F64_ERROR;
}
