import { MAX_DEPTH } from "../bvh/layout.js";
import { childAt, firstLane, leafFirst, leafSize } from "../bvh/nodes.js";
import { readTriangle, transformTriangle } from "../bvh/primitives.js";
import { boxSize, isOutsideBox, stackOverlaps } from "../bvh/spatialTests.js";
import { Index } from "../math/constants.js";
import { BoxClipper } from "./clipping/clippedRegion.js";
import { somePieces } from "./clipping/piecePairs.js";
import type { SceneWalk } from "./sceneWalk.js";
import { concatenate } from "../math/matrices.js";
import { mostGapOf, touchingGap } from "./touching.js";
import { compareTriangles, nearestPair, Sides, triangleGap } from "./triangleTriangle.js";

/** Descends two BVHs together. A child is named by its lane. */
export class PairWalk {
  /** From one mesh's space to the other's. The last column holds `room`, along each axis of the other. */
  private readonly aToB = new Float64Array(16);
  private readonly bToA = new Float64Array(16);
  /** From the first mesh's space to the second walk's query space, where gaps are measured. */
  private readonly aToQuery = new Float64Array(16);
  private room: number = NaN;
  /** The same along the first mesh's axes. */
  private readonly roomInA = new Float64Array(3);
  /** Lanes of the first BVH and of the second, in turn. */
  private readonly stack = new Int32Array(2 * (6 * MAX_DEPTH + 16));
  private readonly triangleA = new Float64Array(9);
  private readonly triangleB = new Float64Array(9);
  private readonly clipA = new BoxClipper();
  private readonly clipB = new BoxClipper();

  /**
   * Calls `visit` for each two triangles that meet, with the `leafSlot` of both walks set, until it returns true.
   * Returns whether it did. Each walk must be at a shape, and both or neither may honour clip planes.
   * @param room No wider gap counts as touching.
   */
  run(a: SceneWalk, b: SceneWalk, room: number, visit: () => boolean): boolean {
    return this.descend(a, b, room, (sides) => {
      const meet = a.clipper ? this.piecesTouch(a, b) : sides === Sides.Across || this.touches(a, b);
      return meet && visit();
    });
  }

  /** The same, but quicker, for a `visit` that may also be shown triangles that only come close. */
  sift(a: SceneWalk, b: SceneWalk, visit: () => boolean): boolean {
    return this.descend(a, b, 0, visit);
  }

  private descend(a: SceneWalk, b: SceneWalk, room: number, visit: (sides: Sides) => boolean): boolean {
    const { aToB, bToA, stack } = this;
    const [treeA, treeB] = [a.tree!, b.tree!];
    this.room = Math.min(room, mostGapOf(a) + mostGapOf(b));
    this.relate(b, a, bToA);
    // Last, since it leaves `aToQuery` set.
    this.relate(a, b, aToB);
    for (let i = 0; i < 3; i++) this.roomInA[i] = bToA[4 * i + 3];
    const scale = Math.cbrt(Math.abs(b.frame.determinant / a.frame.determinant));
    const isClipped = a.clipper !== null;
    if (isClipped) {
      this.clipA.enter(a.clipper!.meshPlanes, a.frame.matrix);
      this.clipB.enter(b.clipper!.meshPlanes, b.frame.matrix);
    }
    let top = 0;
    for (let lane = firstLane(treeB.nodesAt, 0), end = lane + 4; lane < end; lane++) {
      if (boxSize(treeB.floats, lane) >= 0) top = stackOverlaps(treeA, 0, treeB.floats, lane, bToA, stack, top, 0);
    }
    while (top > 0) {
      const laneB = stack[--top] & Index.Mask;
      const laneA = stack[--top] & Index.Mask;
      if (isClipped && (this.clipA.removesLane(treeA.floats, laneA) || this.clipB.removesLane(treeB.floats, laneB)))
        continue;
      const childA = childAt(treeA.ints, laneA);
      const childB = childAt(treeB.ints, laneB);
      if ((childA & childB) < 0) {
        if (this.visitLeaves(a, laneA, b, childB, visit)) return true;
      } else if (childB < 0 || (childA >= 0 && boxSize(treeA.floats, laneA) > scale * boxSize(treeB.floats, laneB))) {
        top = stackOverlaps(treeA, childA, treeB.floats, laneB, bToA, stack, top, 0);
      } else {
        top = stackOverlaps(treeB, childB, treeA.floats, laneA, aToB, stack, top, 1);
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

  /** In the first mesh's space: an affine map keeps what crosses. */
  private visitLeaves(
    a: SceneWalk,
    laneA: number,
    b: SceneWalk,
    leafB: number,
    visit: (sides: Sides) => boolean,
  ): boolean {
    const { triangleA, triangleB } = this;
    const { floats, ints } = a.tree!;
    const treeB = b.tree!;
    const leafA = childAt(ints, laneA);
    const firstA = leafFirst(leafA);
    const endA = firstA + leafSize(leafA);
    for (let slotB = leafFirst(leafB), endB = slotB + leafSize(leafB); slotB < endB; slotB++) {
      transformTriangle(treeB, slotB, this.bToA, triangleB);
      if (isOutsideBox(triangleB, floats, laneA, this.roomInA) || !b.sees(slotB)) continue;
      for (let slotA = firstA; slotA < endA; slotA++) {
        readTriangle(a.tree!, slotA, triangleA);
        const sides = compareTriangles(triangleA, triangleB, this.roomInA);
        if (sides === Sides.Apart || !a.sees(slotA)) continue;
        a.leafSlot = slotA;
        b.leafSlot = slotB;
        if (visit(sides)) return true;
      }
    }
    return false;
  }

  private touches(a: SceneWalk, b: SceneWalk): boolean {
    transformTriangle(a.tree!, a.leafSlot, this.aToQuery, a.corners);
    transformTriangle(b.tree!, b.leafSlot, b.frame.matrix, b.corners);
    return this.cornersTouch(a, b);
  }

  private piecesTouch(a: SceneWalk, b: SceneWalk): boolean {
    return somePieces(a, b, () => this.cornersTouch(a, b));
  }

  private cornersTouch(a: SceneWalk, b: SceneWalk): boolean {
    const gap = triangleGap(a.corners, b.corners);
    if (gap === 0 || gap > this.room) return gap === 0;
    const { direction } = nearestPair;
    return (
      gap <= touchingGap(b, nearestPair.b, direction, 0) + touchingGap(a, nearestPair.a, direction.negateInPlace(), 0)
    );
  }
}
