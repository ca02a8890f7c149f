// Convex cells, each as the list of its faces.
import { heightOf, Side, sideOf, splitPolygon, type PlaneEquation, type Polygon } from "../clipping/polygons.js";

/** x, y and z. */
export type Point = readonly number[];

/** A polygon and its plane. That of a cell's face has the cell below it. */
export interface Face {
  readonly corners: Polygon;
  readonly plane: PlaneEquation;
}

/** A flat cell has one face. */
export type Cell = readonly Face[];

/** A unit vector, or zero if the triangle has no area. */
export function normalOf(p: ArrayLike<number>): Point {
  const ux = p[3] - p[0], uy = p[4] - p[1], uz = p[5] - p[2], vx = p[6] - p[0], vy = p[7] - p[1], vz = p[8] - p[2]; // prettier-ignore
  return normalize(uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx);
}

export function normalize(x: number, y: number, z: number): Point {
  const length = Math.sqrt(x * x + y * y + z * z) || 1;
  return [x / length, y / length, z / length];
}

export function planeThrough(point: ArrayLike<number>, normal: Point): PlaneEquation {
  const x = normal[0], y = normal[1], z = normal[2]; // prettier-ignore
  return { x, y, z, d: -(x * point[0] + y * point[1] + z * point[2]) };
}

/** @param box The minimum, then the maximum. */
export function boxCell(box: readonly number[]): Cell {
  return box.map((value, i) => {
    const [axis, u, v] = [i % 3, (i + 1) % 3, (i + 2) % 3];
    const corners = new Array<number>(12).fill(0.5);
    for (let k = 0; k < 4; k++) {
      corners[3 * k + axis] = value;
      corners[3 * k + u] = box[k === 1 || k === 2 ? 3 + u : u];
      corners[3 * k + v] = box[k > 1 ? 3 + v : v];
    }
    const sign = i < 3 ? -1 : 1;
    return {
      corners,
      plane: planeThrough(corners, [sign * +(axis === 0), sign * +(axis === 1), sign * +(axis === 2)]),
    };
  });
}

/** The minimum, then the maximum. */
export function boundCell(cell: Cell): number[] {
  const box = [Infinity, Infinity, Infinity, -Infinity, -Infinity, -Infinity];
  for (const { corners } of cell) {
    for (let at = 0; at < corners.length; at += 3) {
      for (let i = 0; i < 3; i++) {
        if (corners[at + i] < box[i]) box[i] = corners[at + i];
        if (corners[at + i] > box[3 + i]) box[3 + i] = corners[at + i];
      }
    }
  }
  return box;
}

/** The mean of the corners, which is inside the cell. */
export function centerOf(cell: Cell): Point {
  let x = 0, y = 0, z = 0, count = 0; // prettier-ignore
  for (const { corners } of cell) {
    for (let at = 0; at < corners.length; at += 3, count++) {
      x += corners[at];
      y += corners[at + 1];
      z += corners[at + 2];
    }
  }
  return [x / count, y / count, z / count];
}

/** Across the middle of the longest edge of the cell's box. */
export function halvingPlane(cell: Cell): PlaneEquation {
  const box = boundCell(cell);
  const x = box[3] - box[0], y = box[4] - box[1], z = box[5] - box[2]; // prettier-ignore
  const middle = [box[0] + x / 2, box[1] + y / 2, box[2] + z / 2];
  return planeThrough(middle, x >= y && x >= z ? [1, 0, 0] : y >= z ? [0, 1, 0] : [0, 0, 1]);
}

export function sideOfCell(cell: Cell, plane: PlaneEquation, slack: number): Side {
  let side = Side.On;
  for (let i = 0; i < cell.length && side !== Side.Both; i++) side |= sideOf(cell[i].corners, 3, plane, slack);
  return side;
}

/** The part of a cell below a plane; null if there is none. */
export function clipCell(cell: Cell, plane: PlaneEquation, slack: number): Cell | null {
  const side = sideOfCell(cell, plane, slack);
  return side === Side.Both ? splitCell(cell, plane, slack)[0] : side === Side.Above ? null : cell;
}

/** The parts below and above a plane of a cell that is on both sides of it. */
export function splitCell(cell: Cell, plane: PlaneEquation, slack: number): [Cell, Cell] {
  const [below, above] = splitFaces(cell, plane, slack, []);
  if (cell.length === 1) return [below, above];
  const corners = findCap(below, above, plane, slack);
  if (corners.length >= 9) {
    below.push({ corners, plane });
    above.push({ corners, plane: { x: -plane.x, y: -plane.y, z: -plane.z, d: -plane.d } });
  }
  return [below, above];
}

/** Shares faces out between the two sides of a plane. Those that lie in it are added to `inPlane`. */
export function splitFaces<T extends Face>(
  faces: readonly T[],
  plane: PlaneEquation,
  slack: number,
  inPlane: T[],
): [T[], T[]] {
  const below: T[] = [];
  const above: T[] = [];
  for (const face of faces) {
    const side = sideOf(face.corners, 3, plane, slack);
    if (side === Side.Both) {
      const halves = splitPolygon(face.corners, 3, plane, slack);
      below.push({ ...face, corners: halves[0] });
      above.push({ ...face, corners: halves[1] });
    } else {
      (side === Side.Below ? below : side === Side.Above ? above : inPlane).push(face);
    }
  }
  return [below, above];
}

/** The corners that lie in the plane, each once, in order around their middle. */
function findCap(below: Cell, above: Cell, plane: PlaneEquation, slack: number): Polygon {
  const points: number[] = [];
  for (const { corners: p } of below.length < above.length ? below : above) {
    next: for (let at = 0; at < p.length; at += 3) {
      if (Math.abs(heightOf(plane, p, at)) > slack) continue;
      for (let i = 0; i < points.length; i += 3) {
        const apart =
          Math.abs(points[i] - p[at]) + Math.abs(points[i + 1] - p[at + 1]) + Math.abs(points[i + 2] - p[at + 2]);
        if (apart <= slack / 4) continue next;
      }
      points.push(p[at], p[at + 1], p[at + 2]);
    }
  }
  const x = Math.abs(plane.x), y = Math.abs(plane.y), z = Math.abs(plane.z); // prettier-ignore
  const u = x > y && x > z ? 1 : 0;
  const v = z >= x && z >= y ? 1 : 2;
  const middle = centerOf([{ corners: points, plane }]);
  const turns: number[] = [];
  const order: number[] = [];
  for (let at = 0; at < points.length; at += 3) {
    const across = points[at + u] - middle[u];
    const up = points[at + v] - middle[v];
    // It grows with the angle.
    const turn = (up < 0 ? -1 : 1) * (1 - across / (Math.abs(across) + Math.abs(up)));
    let to = order.length;
    for (; to > 0 && turns[to - 1] > turn; to--) {
      turns[to] = turns[to - 1];
      order[to] = order[to - 1];
    }
    turns[to] = turn;
    order[to] = at;
  }
  const corners: number[] = [];
  for (const at of order) corners.push(points[at], points[at + 1], points[at + 2]);
  return corners;
}
