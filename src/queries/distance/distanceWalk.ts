import { MAX_DEPTH } from "../../bvh/layout.js";
import { childAt, leafFirst, leafSize } from "../../bvh/nodes.js";
import { transformTriangle } from "../../bvh/primitives.js";
import type { Weights } from "../clipping/clipper.js";
import { somePieces } from "../clipping/piecePairs.js";
import { SurfaceHit } from "../pickingInfo.js";
import type { SceneWalk } from "../sceneWalk.js";
import { F32_ERROR } from "../tolerance.js";
import { nearestPair, triangleGap } from "../triangleTriangle.js";
import { PlacedPatch } from "./placedPatch.js";
import { areFartherThan } from "./triangleBound.js";

/** The roots' pairs, and three more for each level of either tree. */
const STACK_SIZE = 16 + 6 * MAX_DEPTH + 4;

/** One of the two nearest points. */
export class NearestEnd extends SurfaceHit {
  /** In the world. */
  readonly point = new Float64Array(3);
}

const vector = /* @__PURE__ */ new Float64Array(3);

/**
 * Descends two BVHs together to the nearest two points. Two patches are left once some direction shows them to be no
 * nearer than the best so far. Ties are left too, or parallel faces would be searched in full.
 */
export class DistanceWalk {
  /** Their `mesh` is null until something is found. */
  readonly endA = new NearestEnd();
  readonly endB = new NearestEnd();
  /** Between the ends. Before they are found, the most that it may be. */
  distance: number = NaN;
  /** Only what may be this near is looked at. It is negative once nothing can be nearer. */
  limit: number = NaN;
  private readonly a = new PlacedPatch();
  private readonly b = new PlacedPatch();
  /** Children of the first BVH and of the second in turn, and a bound on the distance of each pair. */
  private readonly stack = new Int32Array(2 * STACK_SIZE);
  private readonly bounds = new Float64Array(STACK_SIZE);
  private readonly triangleA = new Float64Array(9);
  private readonly leafB: Float64Array[] = [];

  /** Forgets what was found, and every reference into the scene. */
  reset(maxDistance: number): void {
    const { endA, endB } = this;
    endA.mesh = endA.shape = endB.mesh = endB.shape = null;
    this.distance = maxDistance;
    // Bounds are rounded too.
    this.limit = maxDistance * (1 + F32_ERROR);
    this.a.leave();
    this.b.leave();
  }

  /** Looks for nearer points on the shapes that two walks are at. Both or neither may honour clip planes. */
  run(walkA: SceneWalk, walkB: SceneWalk): void {
    const { a, b, stack, bounds } = this;
    a.enter(walkA, walkB);
    b.enter(walkB, walkB);
    let top = 0;
    for (let index = 0; index < 4; index++) {
      b.moveTo(index);
      if (b.halfX >= 0 && !b.clip.removesLane(b.tree.floats, b.lane)) top = this.stackChildren(a, 0, index, 0, top);
    }
    while (top > 0 && this.limit >= 0) {
      if (bounds[--top] > this.limit) continue;
      const indexA = stack[2 * top];
      const indexB = stack[2 * top + 1];
      a.slabs!.noteStep(a.tree);
      b.slabs!.noteStep(b.tree);
      a.moveTo(indexA);
      b.moveTo(indexB);
      const childA = childAt(a.tree.ints, a.lane);
      const childB = childAt(b.tree.ints, b.lane);
      if ((childA & childB) < 0) this.visitLeaves(walkA, childA, walkB, childB);
      else if (childB < 0 || (childA >= 0 && a.size > b.size)) top = this.stackChildren(a, childA, indexB, top, top);
      else top = this.stackChildren(b, childB, indexA, top, top);
    }
  }

  /** Pairs a node's children with the other side's patch, sorted into the stack above `bottom`. Returns the new top. */
  private stackChildren(own: PlacedPatch, node: number, other: number, bottom: number, top: number): number {
    const { stack, bounds } = this;
    const side = own === this.a ? 0 : 1;
    for (let index = 4 * node; index < 4 * node + 4; index++) {
      own.moveTo(index);
      if (own.halfX < 0 || own.clip.removesLane(own.tree.floats, own.lane)) continue;
      const bound = this.boundDistance();
      if (bound > this.limit) continue;
      let to = top++;
      for (; to > bottom && bounds[to - 1] < bound; to--) {
        bounds[to] = bounds[to - 1];
        stack[2 * to] = stack[2 * to - 2];
        stack[2 * to + 1] = stack[2 * to - 1];
      }
      bounds[to] = bound;
      stack[2 * to + side] = index;
      stack[2 * to + 1 - side] = other;
    }
    return top;
  }

  /** No two points of the patches are nearer. It is negative if they may overlap, the more so the deeper. */
  private boundDistance(): number {
    const { a, b, limit } = this;
    const isLargerA = a.size > b.size;
    const large = isLargerA ? a : b;
    const small = isLargerA ? b : a;
    vector[0] = small.centerX;
    vector[1] = small.centerY;
    vector[2] = small.centerZ;
    large.attract(vector);
    const x = vector[0], y = vector[1], z = vector[2]; // prettier-ignore
    vector[0] = x - small.centerX;
    vector[1] = y - small.centerY;
    vector[2] = z - small.centerZ;
    let bound = this.gapAlong(-a.size - b.size);
    if (bound > limit) return bound;
    large.writeNormal(vector);
    bound = this.gapAlong(bound);
    if (bound > limit) return bound;
    small.writeNormal(vector);
    return this.gapAlong(bound);
  }

  /** The greater of `bound` and the gap between the patches along `vector`, either way. */
  private gapAlong(bound: number): number {
    const { a, b } = this;
    let x = vector[0], y = vector[1], z = vector[2]; // prettier-ignore
    const apart = x * (b.centerX - a.centerX) + y * (b.centerY - a.centerY) + z * (b.centerZ - a.centerZ);
    const sign = apart < 0 ? -1 : 1;
    x *= sign;
    y *= sign;
    z *= sign;
    const gap = (sign * apart - a.reachAlong(x, y, z) - b.reachAlong(-x, -y, -z)) / Math.sqrt(x * x + y * y + z * z);
    return gap > bound ? gap : bound;
  }

  private visitLeaves(walkA: SceneWalk, leafA: number, walkB: SceneWalk, leafB: number): void {
    const { a, b, triangleA } = this;
    const firstB = leafFirst(leafB);
    const sizeB = leafSize(leafB);
    for (let i = 0; i < sizeB; i++)
      transformTriangle(b.tree, firstB + i, b.matrix, (this.leafB[i] ??= new Float64Array(9)));
    for (let slotA = leafFirst(leafA), endA = slotA + leafSize(leafA); slotA < endA; slotA++) {
      transformTriangle(a.tree, slotA, a.matrix, triangleA);
      for (let i = 0; i < sizeB && this.limit >= 0; i++) {
        const triangleB = this.leafB[i];
        if (areFartherThan(triangleA, triangleB, this) || !walkA.sees(slotA) || !walkB.sees(firstB + i)) continue;
        walkA.leafSlot = slotA;
        walkB.leafSlot = firstB + i;
        if (walkA.clipper) this.measurePieces(walkA, walkB);
        else this.measure(walkA, triangleA, walkB, triangleB);
      }
    }
  }

  private measurePieces(walkA: SceneWalk, walkB: SceneWalk): void {
    somePieces(walkA, walkB, () => {
      this.measure(walkA, walkA.corners, walkB, walkB.corners);
      return false;
    });
  }

  private measure(walkA: SceneWalk, cornersA: Float64Array, walkB: SceneWalk, cornersB: Float64Array): void {
    const gap = triangleGap(cornersA, cornersB);
    if (this.endA.mesh ? gap >= this.distance : gap > this.distance) return;
    this.distance = gap;
    this.limit = gap > 0 ? gap * (1 - F32_ERROR) : -1;
    const origin = walkB.world.inverse;
    keep(this.endA, walkA, cornersA, nearestPair.a, origin);
    keep(this.endB, walkB, cornersB, nearestPair.b, origin);
  }
}

function keep(end: NearestEnd, walk: SceneWalk, p: Float64Array, weights: Weights, origin: Float64Array): void {
  end.copy(walk.identify());
  ({ u: end.u, v: end.v } = walk.toFace(weights));
  for (let i = 0; i < 3; i++) {
    end.point[i] = p[i] + weights.u * (p[3 + i] - p[i]) + weights.v * (p[6 + i] - p[i]) + origin[12 + i];
  }
}
