import { Layout, MAX_DEPTH, NodeWord } from "../bvh/layout.js";
import { Index } from "../math/constants.js";
import type { Tree } from "../device/cpu/tree.js";
import type { SceneWalk } from "./sceneWalk.js";
import { firstRecord, leafWords } from "./shapeWalk.js";
import { concatenate, transformTriangle } from "../math/matrices.js";
import { mostGapOf, touchingGap } from "./touching.js";
import { compareTriangles, nearestPair, Sides, triangleGap } from "./triangleTriangle.js";

/** Covers the rounding of a change of frame, as a share of the coordinates. */
const ROUNDING = 2 ** -40;

/**
 * Descends two trees together. A child is named by its lane: the word of its least x, from which its other planes
 * and its child word are found as a node's first are.
 */
export class PairWalk {
  /** From one mesh's space to the other's. The last column holds `room`, along each axis of the other. */
  private readonly aToB = new Float64Array(16);
  private readonly bToA = new Float64Array(16);
  /** From the first mesh's space to the second walk's query space, where gaps are measured. */
  private readonly aToQuery = new Float64Array(16);
  private room: number = NaN;
  /** The same along the first mesh's axes. */
  private readonly roomInA = new Float64Array(3);
  /** Lanes of the first tree and of the second, in turn. */
  private readonly stack = new Int32Array(2 * (6 * MAX_DEPTH + 16));
  private readonly triangleA = new Float64Array(9);
  private readonly triangleB = new Float64Array(9);

  /**
   * Calls `visit` for each two triangles that meet, with the `record` of both walks set, until it returns true.
   * Returns whether it did. Each walk must be at a shape.
   * @param room No wider gap counts as touching.
   */
  run(a: SceneWalk, b: SceneWalk, room: number, visit: () => boolean): boolean {
    const { aToB, bToA, stack } = this;
    const [treeA, treeB] = [a.tree!, b.tree!];
    this.room = Math.min(room, mostGapOf(a) + mostGapOf(b));
    this.relate(b, a, bToA);
    // Last, since it leaves `aToQuery` set.
    this.relate(a, b, aToB);
    for (let i = 0; i < 3; i++) this.roomInA[i] = bToA[4 * i + 3];
    const scale = Math.cbrt(Math.abs(b.frame.determinant / a.frame.determinant));
    let top = 0;
    for (let lane = treeB.nodesAt; lane < treeB.nodesAt + 4; lane++) {
      if (sizeOf(treeB.floats, lane) >= 0) top = this.open(treeA, 0, treeB.floats, lane, bToA, top, 0);
    }
    while (top > 0) {
      const laneB = stack[--top] & Index.Mask;
      const laneA = stack[--top] & Index.Mask;
      const childA = treeA.ints[laneA + NodeWord.Children];
      const childB = treeB.ints[laneB + NodeWord.Children];
      if ((childA & childB) < 0) {
        if (this.visitLeaves(a, laneA, b, childB, visit)) return true;
      } else if (childB < 0 || (childA >= 0 && sizeOf(treeA.floats, laneA) > scale * sizeOf(treeB.floats, laneB))) {
        top = this.open(treeA, childA, treeB.floats, laneB, bToA, top, 0);
      } else {
        top = this.open(treeB, childB, treeA.floats, laneA, aToB, top, 1);
      }
    }
    return false;
  }

  /** Writes the matrix from one walk's mesh to the other's. */
  private relate(from: SceneWalk, to: SceneWalk, result: Float64Array): void {
    const { aToQuery: toQuery } = this;
    const { inverse } = to.frame;
    toQuery.set(from.frame.matrix);
    for (let i = 12; i < 15; i++) toQuery[i] += from.world.inverse[i] - to.world.inverse[i];
    concatenate(toQuery, 0, inverse, result);
    for (let i = 0; i < 3; i++) {
      result[4 * i + 3] = this.room * (Math.abs(inverse[i]) + Math.abs(inverse[4 + i]) + Math.abs(inverse[8 + i]));
    }
  }

  /** Stacks each child of a node that meets the box of the other tree's lane. `side` is 0 if the node is the first's. */
  private open(
    { floats, nodesAt }: Tree,
    node: number,
    other: Float32Array,
    lane: number,
    m: Float64Array,
    top: number,
    side: number,
  ): number {
    const { stack } = this;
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

  /** In the first mesh's space: an affine map keeps what crosses. */
  private visitLeaves(a: SceneWalk, laneA: number, b: SceneWalk, leafB: number, visit: () => boolean): boolean {
    const { triangleA, triangleB } = this;
    const { floats, ints } = a.tree!;
    const treeB = b.tree!;
    const leafA = ints[laneA + NodeWord.Children];
    const firstA = firstRecord(leafA);
    const endA = firstA + leafWords(leafA);
    for (let atB = firstRecord(leafB), endB = atB + leafWords(leafB); atB < endB; atB += Layout.PRIMITIVE_WORDS) {
      transformTriangle(treeB.floats, atB, this.bToA, triangleB);
      if (isOutside(triangleB, floats, laneA, this.roomInA) || !b.sees(treeB.ints, atB)) continue;
      for (let atA = firstA; atA < endA; atA += Layout.PRIMITIVE_WORDS) {
        for (let from = atA, to = 0; to < 9; from += 4, to += 3) {
          triangleA[to] = floats[from];
          triangleA[to + 1] = floats[from + 1];
          triangleA[to + 2] = floats[from + 2];
        }
        const sides = compareTriangles(triangleA, triangleB, this.roomInA);
        if (sides === Sides.Apart || !a.sees(ints, atA)) continue;
        a.record = atA;
        b.record = atB;
        if (sides === Sides.Unclear && !this.touches(a, b)) continue;
        if (visit()) return true;
      }
    }
    return false;
  }

  private touches(a: SceneWalk, b: SceneWalk): boolean {
    transformTriangle(a.tree!.floats, a.record, this.aToQuery, a.corners);
    transformTriangle(b.tree!.floats, b.record, b.frame.matrix, b.corners);
    const gap = triangleGap(a.corners, b.corners);
    if (gap === 0 || gap > this.room) return gap === 0;
    const { direction } = nearestPair;
    return (
      gap <= touchingGap(b, nearestPair.b, direction, 0) + touchingGap(a, nearestPair.a, direction.negateInPlace(), 0)
    );
  }
}

/** Negative for an empty box. */
function sizeOf(floats: Float32Array, lane: number): number {
  const high = floats[lane + NodeWord.MaxX] + floats[lane + NodeWord.MaxY] + floats[lane + NodeWord.MaxZ];
  return high - (floats[lane + NodeWord.MinX] + floats[lane + NodeWord.MinY] + floats[lane + NodeWord.MinZ]);
}

function isOutside(corners: Float64Array, floats: Float32Array, lane: number, room: Float64Array): boolean {
  let isBeyond = 0;
  for (let axis = 0, at = lane; axis < 3; axis++, at += NodeWord.MinY) {
    const a = corners[axis], b = corners[3 + axis], c = corners[6 + axis]; // prettier-ignore
    const low = floats[at] - room[axis];
    const high = floats[at + NodeWord.MaxX] + room[axis];
    isBeyond |= (+(a < low) & +(b < low) & +(c < low)) | (+(a > high) & +(b > high) & +(c > high));
  }
  return isBeyond !== 0;
}
