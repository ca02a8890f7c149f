// The inner loops of spatial queries. They read the layout directly: through the accessors they are 10% slower.
import { Index } from "../math/constants.js";
import { Layout, NodeWord } from "./layout.js";
import type { Tree } from "./tree.js";

/** A point, and a quarter of the weight of each axis in a squared distance from it. */
export interface Ball {
  x: number;
  y: number;
  z: number;
  weightX: number;
  weightY: number;
  weightZ: number;
}

/** The square of twice whichever is positive. Unlike `Math.max`, it has no branch to mispredict. */
export function gap(below: number, above: number): number {
  const twice = below + Math.abs(below) + (above + Math.abs(above));
  return twice * twice;
}

/** The squared distances of four boxes, from the node's first lane on. */
export function boxDistances(ball: Ball, floats: Float32Array, node: number, distances: Float64Array): void {
  const { x, y, z, weightX, weightY, weightZ } = ball;
  for (let lane = 0, at = node & Index.Mask; lane < 4; lane++, at++) {
    distances[lane] =
      gap(floats[at + NodeWord.MinX] - x, x - floats[at + NodeWord.MaxX]) * weightX +
      gap(floats[at + NodeWord.MinY] - y, y - floats[at + NodeWord.MaxY]) * weightY +
      gap(floats[at + NodeWord.MinZ] - z, z - floats[at + NodeWord.MaxZ]) * weightZ;
  }
}

/**
 * A bit for each triangle of a leaf, clear if it lies wholly beyond the squared distance `tMax` in the direction of its
 * centre, as most do. With no branch in the loop, the processor fetches all their vertices at once.
 */
export function leafWithinBall(
  ball: Ball,
  tree: Tree,
  first: number,
  size: number,
  { tMax }: { tMax: number },
): number {
  const { ints } = tree;
  const primitives = tree.primitives!;
  const { positions: p } = primitives;
  const { x: atX, y: atY, z: atZ, weightX, weightY, weightZ } = ball;
  const limit = tMax * 0.25;
  let beyond = 0;
  for (let i = 0; i < size; i++) {
    const { a, b, c } = primitives.locate(ints, first + i);
    const ax = p[a] - atX, ay = p[a + 1] - atY, az = p[a + 2] - atZ; // prettier-ignore
    const bx = p[b] - atX, by = p[b + 1] - atY, bz = p[b + 2] - atZ; // prettier-ignore
    const cx = p[c] - atX, cy = p[c + 1] - atY, cz = p[c + 2] - atZ; // prettier-ignore
    const sumX = ax + bx + cx, sumY = ay + by + cy, sumZ = az + bz + cz; // prettier-ignore
    const x = sumX * weightX, y = sumY * weightY, z = sumZ * weightZ; // prettier-ignore
    const reach = Math.sqrt(limit * (x * sumX + y * sumY + z * sumZ));
    const isBeyond = +(x * ax + y * ay + z * az > reach) & +(x * bx + y * by + z * bz > reach);
    beyond |= (isBeyond & +(x * cx + y * cy + z * cz > reach)) << i;
  }
  return ((1 << size) - 1) ^ beyond;
}

/** Covers the rounding of a change of frame, relative to the coordinates. */
const ROUNDING = 2 ** -40;

/**
 * Stacks a pair of lanes for each child of a node that meets the box of another tree's lane. Returns the new top.
 * @param m From the other tree's space. Its last column widens the box.
 * @param side The place of this tree's lane in each pair.
 */
export function stackOverlaps(
  { floats, nodesAt }: Tree,
  node: number,
  other: Float32Array,
  lane: number,
  m: Float64Array,
  stack: Int32Array,
  top: number,
  side: number,
): number {
  const x = (other[lane + NodeWord.MinX] + other[lane + NodeWord.MaxX]) * 0.5;
  const y = (other[lane + NodeWord.MinY] + other[lane + NodeWord.MaxY]) * 0.5;
  const z = (other[lane + NodeWord.MinZ] + other[lane + NodeWord.MaxZ]) * 0.5;
  const margin = (Math.abs(x) + Math.abs(y) + Math.abs(z)) * ROUNDING;
  const halfX = other[lane + NodeWord.MaxX] - x + margin;
  const halfY = other[lane + NodeWord.MaxY] - y + margin;
  const halfZ = other[lane + NodeWord.MaxZ] - z + margin;
  const centerX = x * m[0] + y * m[4] + z * m[8] + m[12];
  const centerY = x * m[1] + y * m[5] + z * m[9] + m[13];
  const centerZ = x * m[2] + y * m[6] + z * m[10] + m[14];
  const reachX = halfX * Math.abs(m[0]) + halfY * Math.abs(m[4]) + halfZ * Math.abs(m[8]) + m[3];
  const reachY = halfX * Math.abs(m[1]) + halfY * Math.abs(m[5]) + halfZ * Math.abs(m[9]) + m[7];
  const reachZ = halfX * Math.abs(m[2]) + halfY * Math.abs(m[6]) + halfZ * Math.abs(m[10]) + m[11];
  const first = (nodesAt + Math.imul(node, Layout.NODE_WORDS)) & Index.Mask;
  for (let at = first; at < first + 4; at++) {
    // Always written, and kept only if they meet: there is no branch to mispredict.
    stack[top + side] = at;
    stack[top + 1 - side] = lane;
    top +=
      (+(floats[at + NodeWord.MinX] <= centerX + reachX) &
        +(floats[at + NodeWord.MaxX] >= centerX - reachX) &
        +(floats[at + NodeWord.MinY] <= centerY + reachY) &
        +(floats[at + NodeWord.MaxY] >= centerY - reachY) &
        +(floats[at + NodeWord.MinZ] <= centerZ + reachZ) &
        +(floats[at + NodeWord.MaxZ] >= centerZ - reachZ)) <<
      1;
  }
  return top;
}

/** The sum of a box's edges. Negative for an empty box. */
export function boxSize(floats: Float32Array, lane: number): number {
  const high = floats[lane + NodeWord.MaxX] + floats[lane + NodeWord.MaxY] + floats[lane + NodeWord.MaxZ];
  return high - (floats[lane + NodeWord.MinX] + floats[lane + NodeWord.MinY] + floats[lane + NodeWord.MinZ]);
}

/** Whether a triangle is wholly to one side of a box that is widened by `room`. */
export function isOutsideBox(corners: Float64Array, floats: Float32Array, lane: number, room: Float64Array): boolean {
  let isBeyond = 0;
  for (let axis = 0, at = lane; axis < 3; axis++, at += NodeWord.MinY) {
    const a = corners[axis], b = corners[3 + axis], c = corners[6 + axis]; // prettier-ignore
    const low = floats[at] - room[axis];
    const high = floats[at + NodeWord.MaxX] + room[axis];
    isBeyond |= (+(a < low) & +(b < low) & +(c < low)) | (+(a > high) & +(b > high) & +(c > high));
  }
  return isBeyond !== 0;
}
