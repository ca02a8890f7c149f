import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { roundingOf, SegmentPoint } from "./segmentTriangle.js";

/** How a triangle lies to the plane of another, or to the other itself. */
export enum Sides {
  /** All three corners are clearly on one side of the plane. */
  Apart,
  /** Each is clearly on one side, and not all on the same. */
  Across,
  /** A corner is in the plane, or there is no plane. */
  Unclear,
}

/** A normal, then the heights of the other triangle's corners along it. */
const planeA = /* @__PURE__ */ new Float64Array(6);
const planeB = /* @__PURE__ */ new Float64Array(6);
/** A direction along the line where the planes meet, then the ends of a triangle's stretch of it. */
const line = /* @__PURE__ */ new Float64Array(5);
const nearest = /* @__PURE__ */ new SegmentPoint();

/** Where two triangles are nearest: weights on each, and a unit vector from the second to the first. */
export const nearestPair = { a: { u: NaN, v: NaN }, b: { u: NaN, v: NaN }, direction: /* @__PURE__ */ new Vector3() };

/** Edges that only touch are this many gaps apart along the line, at most, unless they nearly lie in the other plane. */
const SHALLOW = 64;

/**
 * Whether two triangles cross (Möller 1997), or are clearly apart. `triangleGap` decides what this leaves unclear.
 * @param room The widest gap that may count as touching, along each axis.
 */
export function compareTriangles(a: Float64Array, b: Float64Array, room: Float64Array): Sides {
  const sidesOfB = findSides(a, b, room, planeA);
  if (sidesOfB === Sides.Apart) return Sides.Apart;
  const sidesOfA = findSides(b, a, room, planeB);
  if (sidesOfA === Sides.Apart) return Sides.Apart;
  if (sidesOfA === Sides.Unclear || sidesOfB === Sides.Unclear)
    return areBoxesApart(a, b, room) ? Sides.Apart : Sides.Unclear;
  line[0] = planeA[1] * planeB[2] - planeA[2] * planeB[1];
  line[1] = planeA[2] * planeB[0] - planeA[0] * planeB[2];
  line[2] = planeA[0] * planeB[1] - planeA[1] * planeB[0];
  findStretch(a, planeB);
  const low = Math.min(line[3], line[4]);
  const high = Math.max(line[3], line[4]);
  findStretch(b, planeA);
  const apart = Math.max(Math.min(line[3], line[4]) - high, low - Math.max(line[3], line[4]));
  return apart <= 0 ? Sides.Across : apart > SHALLOW * roomAlong(line, room) ? Sides.Apart : Sides.Unclear;
}

function areBoxesApart(a: Float64Array, b: Float64Array, room: Float64Array): boolean {
  for (let i = 0; i < 3; i++) {
    if (Math.min(a[i], a[3 + i], a[6 + i]) - Math.max(b[i], b[3 + i], b[6 + i]) > room[i]) return true;
    if (Math.min(b[i], b[3 + i], b[6 + i]) - Math.max(a[i], a[3 + i], a[6 + i]) > room[i]) return true;
  }
  return false;
}

function roomAlong(direction: Float64Array, room: Float64Array): number {
  return Math.abs(direction[0]) * room[0] + Math.abs(direction[1]) * room[1] + Math.abs(direction[2]) * room[2];
}

function findSides(own: Float64Array, other: Float64Array, room: Float64Array, plane: Float64Array): Sides {
  const x = own[0], y = own[1], z = own[2]; // prettier-ignore
  const ux = own[3] - x, uy = own[4] - y, uz = own[5] - z; // prettier-ignore
  const vx = own[6] - x, vy = own[7] - y, vz = own[8] - z; // prettier-ignore
  const nx = (plane[0] = uy * vz - uz * vy);
  const ny = (plane[1] = uz * vx - ux * vz);
  const nz = (plane[2] = ux * vy - uy * vx);
  const a = (plane[3] = nx * (other[0] - x) + ny * (other[1] - y) + nz * (other[2] - z));
  const b = (plane[4] = nx * (other[3] - x) + ny * (other[4] - y) + nz * (other[5] - z));
  const c = (plane[5] = nx * (other[6] - x) + ny * (other[7] - y) + nz * (other[8] - z));
  const u = Math.abs(ux) + Math.abs(uy) + Math.abs(uz);
  const v = Math.abs(vx) + Math.abs(vy) + Math.abs(vz);
  // Far above the rounding of the normal and of the corners; all that it catches gets the slower, exact test.
  const margin = u * v * (u + v + Math.abs(x) + Math.abs(y) + Math.abs(z)) * 2 ** -32 + roomAlong(plane, room);
  const above = +(a > margin) + +(b > margin) + +(c > margin);
  const below = +(a < -margin) + +(b < -margin) + +(c < -margin);
  return above === 3 || below === 3 ? Sides.Apart : above + below === 3 ? Sides.Across : Sides.Unclear;
}

/** Where the two edges that pass through the plane do so, along the line. */
function findStretch(corners: Float64Array, plane: Float64Array): void {
  for (let from = 2, to = 0, end = 3; to < 3; from = to++) {
    if (plane[3 + from] > 0 === plane[3 + to] > 0) continue;
    const start = line[0] * corners[3 * from] + line[1] * corners[3 * from + 1] + line[2] * corners[3 * from + 2];
    const stop = line[0] * corners[3 * to] + line[1] * corners[3 * to + 1] + line[2] * corners[3 * to + 2];
    line[end++] = start + ((stop - start) * plane[3 + from]) / (plane[3 + from] - plane[3 + to]);
  }
}

/**
 * The distance between two triangles, which may lie in one plane or have no area. It sets `nearestPair`, but for its
 * direction if the distance is zero. One of the nearest points is always on an edge.
 */
export function triangleGap(a: Float64Array, b: Float64Array): number {
  const rounding = roundingOf(a) + roundingOf(b);
  let least = Infinity;
  for (let edge = 0; edge < 6; edge++) {
    const isOfA = edge < 3;
    const own = isOfA ? a : b;
    const other = isOfA ? b : a;
    const from = edge % 3;
    const to = (edge + 1) % 3;
    for (let axis = 0; axis < 3; axis++) {
      nearest.segment[axis] = own[3 * from + axis];
      nearest.segment[3 + axis] = own[3 * to + axis] - own[3 * from + axis];
    }
    nearest.findForSegment(other);
    const gap = Math.sqrt(nearest.distance) - rounding;
    if (gap >= least) continue;
    least = gap;
    const onEdge = isOfA ? nearestPair.a : nearestPair.b;
    const onOther = isOfA ? nearestPair.b : nearestPair.a;
    onEdge.u = to === 1 ? nearest.along : from === 1 ? 1 - nearest.along : 0;
    onEdge.v = to === 2 ? nearest.along : from === 2 ? 1 - nearest.along : 0;
    onOther.u = nearest.u;
    onOther.v = nearest.v;
    if (gap <= 0) return 0;
    nearest.directionToRef(other, nearestPair.direction).scaleInPlace(isOfA ? 1 : -1);
  }
  return least;
}
