import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { heightOf, type PlaneEquation } from "../clipping/polygons.js";
import { TrianglePoint } from "../pointTriangle.js";
import { normalize, normalOf, planeThrough, type Cell, type Point } from "./cells.js";

const nearest = /* @__PURE__ */ new TrianglePoint();
const shifted = /* @__PURE__ */ new Float64Array(9);
/** Unit vectors that differ by less are taken for the same. */
const SAME_DIRECTION = 2 ** -10;

/** Leaves `nearest` and `shifted` at the point of the triangle that is nearest. */
export function distanceTo(triangle: Float64Array, points: ArrayLike<number>, at: number): number {
  for (let i = 0; i < 9; i += 3) {
    shifted[i] = triangle[i] - points[at];
    shifted[i + 1] = triangle[i + 1] - points[at + 1];
    shifted[i + 2] = triangle[i + 2] - points[at + 2];
  }
  nearest.find(shifted, Infinity);
  return Math.sqrt(nearest.distance);
}

/**
 * The greatest sum of the distances from a point of a cell to two triangles, and where that is. The sum is convex, so
 * that is at a corner. With one triangle from each part, it bounds the depth anywhere in the cell.
 */
export function boundDepth(cell: Cell, a: Float64Array, b: Float64Array): { bound: number; corner: Point } {
  let [bound, face, place] = [-1, cell[0].corners, 0];
  for (const { corners } of cell) {
    for (let at = 0; at < corners.length; at += 3) {
      const sum = distanceTo(a, corners, at) + distanceTo(b, corners, at);
      if (sum <= bound) continue;
      bound = sum;
      face = corners;
      place = at;
    }
  }
  return { bound, corner: face.slice(place, place + 3) };
}

function footOf(triangle: Float64Array, point: Point): Point {
  distanceTo(triangle, point, 0);
  return point.map((value, i) => value + nearest.coordinate(shifted, i));
}

/** The plane whose heights are the distances from a triangle near a point. `inner` tells the side, if it is on it. */
function tangentAt(triangle: Float64Array, point: Point, inner: Point, slack: number): PlaneEquation {
  const foot = footOf(triangle, point);
  if (Math.sqrt(nearest.distance) > slack) {
    return planeThrough(foot, normalize(point[0] - foot[0], point[1] - foot[1], point[2] - foot[2]));
  }
  const normal = normalOf(triangle);
  const sign = heightOf(planeThrough(foot, normal), inner, 0) < 0 ? -1 : 1;
  return planeThrough(foot, [sign * normal[0], sign * normal[1], sign * normal[2]]);
}

/**
 * The plane between the points that are nearer to `own`, as `center` is, and those that are nearer to `other`, as
 * `corner` is. It is exact between flat faces, so that the bounds on its two sides are.
 */
export function findBisector(
  center: Point,
  own: Float64Array,
  corner: Point,
  other: Float64Array,
  slack: number,
): PlaneEquation {
  const near = tangentAt(own, center, corner, slack);
  const far = tangentAt(other, corner, center, slack);
  const [x, y, z] = [near.x - far.x, near.y - far.y, near.z - far.z];
  const length = Math.sqrt(x * x + y * y + z * z);
  const plane = { x: x / length, y: y / length, z: z / length, d: (near.d - far.d) / length };
  if (length > SAME_DIRECTION && heightOf(plane, corner, 0) > slack && heightOf(plane, center, 0) <= slack)
    return plane;
  // They lie in one plane, and part at the rim of the first.
  const foot = footOf(own, corner);
  const normal = Vector3.FromArray(normalOf(own));
  const away = Vector3.FromArray(corner).subtractFromFloats(foot[0], foot[1], foot[2]);
  normal.scaleAndAddToRef(-away.dot(normal), away);
  return planeThrough(foot, normalize(away.x, away.y, away.z));
}
