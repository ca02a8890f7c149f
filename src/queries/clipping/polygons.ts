/** The points at which `x * px + y * py + z * pz + d` is zero. Those at which it is positive are above it. */
export interface PlaneEquation {
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly d: number;
}

/** The corners of a convex polygon in order. Each is x, y and z, then any values that go with it. */
export type Polygon = readonly number[];

/** Where a polygon has corners that are clearly off a plane. */
export enum Side {
  On = 0,
  Below = 1,
  Above = 2,
  Both = 3,
}

export function heightOf({ x, y, z, d }: PlaneEquation, points: ArrayLike<number>, at: number): number {
  return x * points[at] + y * points[at + 1] + z * points[at + 2] + d;
}

/** @param slack Corners that are no farther from the plane lie in it. */
export function sideOf(points: ArrayLike<number>, stride: number, plane: PlaneEquation, slack: number): Side {
  let side = Side.On;
  for (let at = 0; at < points.length; at += stride) {
    const height = heightOf(plane, points, at);
    side |= +(height < -slack) | (+(height > slack) << 1);
  }
  return side;
}

/** The parts below and above a plane of a polygon that is on both sides of it (Sutherland and Hodgman 1974). */
export function splitPolygon(points: Polygon, stride: number, plane: PlaneEquation, slack: number): [Polygon, Polygon] {
  const below: number[] = [];
  const above: number[] = [];
  let from = points.length - stride;
  let start = heightOf(plane, points, from);
  for (let to = 0; to < points.length; from = to, to += stride) {
    const end = heightOf(plane, points, to);
    if (start < -slack ? end > slack : start > slack && end < -slack) {
      const share = start / (start - end);
      for (let i = 0; i < stride; i++) {
        const value = points[from + i] + share * (points[to + i] - points[from + i]);
        below.push(value);
        above.push(value);
      }
    }
    for (let i = 0; i < stride; i++) {
      if (end <= slack) below.push(points[to + i]);
      if (end >= -slack) above.push(points[to + i]);
    }
    start = end;
  }
  return [below, above];
}
