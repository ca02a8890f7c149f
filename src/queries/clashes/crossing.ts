import { transformTriangle } from "../../bvh/primitives.js";
import { somePieces } from "../clipping/piecePairs.js";
import type { PairWalk } from "../pairWalk.js";
import { nearestPair, triangleGap } from "../triangleTriangle.js";
import type { Point } from "./cells.js";
import type { PartWalk } from "./partWalk.js";

/** The edges of one triangle, then of the other. */
const edges = /* @__PURE__ */ new Float64Array(18);
/** Where in `edges` the two are whose cross product is each axis that could part the triangles. The normals go first. */
const AXES = [0, 3, 9, 12, 0, 9, 0, 12, 0, 15, 3, 9, 3, 12, 3, 15, 6, 9, 6, 12, 6, 15];

/** How far one triangle must move to clear another, or some value up to `limit` if it is no more than that. */
export function penetrationOf(a: Float64Array, b: Float64Array, limit: number): number {
  for (let i = 0; i < 9; i++) {
    edges[i] = a[(i + 3) % 9] - a[i];
    edges[9 + i] = b[(i + 3) % 9] - b[i];
  }
  let least = Infinity;
  for (let i = 0; i < AXES.length && least > limit; i += 2) {
    const u = AXES[i], v = AXES[i + 1]; // prettier-ignore
    const x = edges[u + 1] * edges[v + 2] - edges[u + 2] * edges[v + 1];
    const y = edges[u + 2] * edges[v] - edges[u] * edges[v + 2];
    const z = edges[u] * edges[v + 1] - edges[u + 1] * edges[v];
    const a0 = x * a[0] + y * a[1] + z * a[2], a1 = x * a[3] + y * a[4] + z * a[5], a2 = x * a[6] + y * a[7] + z * a[8]; // prettier-ignore
    const b0 = x * b[0] + y * b[1] + z * b[2], b1 = x * b[3] + y * b[4] + z * b[5], b2 = x * b[6] + y * b[7] + z * b[8]; // prettier-ignore
    const overlap = Math.min(Math.max(a0, a1, a2) - Math.min(b0, b1, b2), Math.max(b0, b1, b2) - Math.min(a0, a1, a2));
    const depth = overlap / Math.sqrt(x * x + y * y + z * z);
    if (depth < least) least = depth;
  }
  return least < Infinity ? least : 0;
}

/**
 * Deepens `found` to the two triangles that cross deepest, if any are deeper. That finds sheets and thin walls that
 * pass through each other, which share no deep point. Both walks must rest at one origin.
 */
export function findDeepestCrossing(
  pairs: PairWalk,
  a: PartWalk,
  b: PartWalk,
  found: { depth: number; point: Point | null },
): void {
  const meet = (): boolean => triangleGap(a.corners, b.corners) === 0;
  pairs.sift(a, b, () => {
    transformTriangle(a.tree!, a.leafSlot, a.frame.matrix, a.corners);
    transformTriangle(b.tree!, b.leafSlot, b.frame.matrix, b.corners);
    const depth = penetrationOf(a.corners, b.corners, found.depth + a.rounding);
    if (depth <= found.depth + a.rounding || !(a.clipper ? somePieces(a, b, meet) : meet())) return false;
    const { u, v } = nearestPair.a;
    const { corners: p } = a;
    found.depth = depth;
    found.point = [0, 1, 2].map((i) => p[i] + u * (p[3 + i] - p[i]) + v * (p[6 + i] - p[i]));
    return false;
  });
}
