import { Box, Index, Rounding } from "../math/constants.js";
import { fitHeader, fitLeaf, fitNode, padLeaf } from "./fit.js";
import { Layout, NodeWord } from "./layout.js";
import { childAt, leafFirst, leafSize } from "./nodes.js";
import { boundPrimitives } from "./primitives.js";
import type { Tree } from "./tree.js";

const leafBoxes = new Float32Array(Layout.MAX_LEAF_SIZE * Box.Floats);

/** Recomputes every box of a BLAS from its vertices, which `plan` lists as `planRefit` does. */
export function refit(tree: Tree, plan: Int32Array): void {
  for (let at = 0; at < plan.length;) at = refitRun(tree, plan, at);
  fitInnerNodes(tree);
}

/** Recomputes the boxes above the leaves. */
export function fitInnerNodes(tree: Tree): void {
  const { floats, ints, nodesAt } = tree;
  for (let node = tree.usedWords - Layout.NODE_WORDS; node >= nodesAt; node -= Layout.NODE_WORDS) {
    const at = node & Index.Mask;
    // Most nodes hold only leaves.
    const children = at + NodeWord.Children;
    if ((ints[children] & ints[children + 1] & ints[children + 2] & ints[children + 3]) < 0) continue;
    for (let i = 0; i < 4; i++) {
      const child = ints[children + i];
      if (child >= 0) fitNode(floats, nodesAt + child * Layout.NODE_WORDS, at + i);
    }
  }
  fitHeader(tree);
}

/** Returns where the next run starts. This is `fastMin`, `fastMax` and `padLeaf` written out, on doubled coordinates. */
function refitRun(tree: Tree, plan: Int32Array, at: number): number {
  const { floats } = tree;
  const { positions: p } = tree.primitives!;
  const size = 2 * (plan[at] & 31);
  const runEnd = (at + 2 + plan[at + 1]) & Index.Mask;
  for (at = (at + 2) & Index.Mask; at < runEnd;) {
    const lane = plan[at] & Index.Mask;
    const end = (at + 1 + size) & Index.Mask;
    let a = plan[at + 1] & Index.Mask, b = plan[at + 2] & Index.Mask; // prettier-ignore
    let ax = p[a], ay = p[a + 1], az = p[a + 2], bx = p[b], by = p[b + 1], bz = p[b + 2]; // prettier-ignore
    let minX = ax + bx - Math.abs(ax - bx), maxX = ax + bx + Math.abs(ax - bx); // prettier-ignore
    let minY = ay + by - Math.abs(ay - by), maxY = ay + by + Math.abs(ay - by); // prettier-ignore
    let minZ = az + bz - Math.abs(az - bz), maxZ = az + bz + Math.abs(az - bz); // prettier-ignore
    for (at = (at + 3) & Index.Mask; at < end; at = (at + 2) & Index.Mask) {
      a = plan[at] & Index.Mask;
      b = plan[at + 1] & Index.Mask;
      ax = p[a];
      bx = p[b];
      const lowX = ax + bx - Math.abs(ax - bx), highX = ax + bx + Math.abs(ax - bx); // prettier-ignore
      minX = (minX + lowX - Math.abs(minX - lowX)) * 0.5;
      maxX = (maxX + highX + Math.abs(maxX - highX)) * 0.5;
      ay = p[a + 1];
      by = p[b + 1];
      const lowY = ay + by - Math.abs(ay - by), highY = ay + by + Math.abs(ay - by); // prettier-ignore
      minY = (minY + lowY - Math.abs(minY - lowY)) * 0.5;
      maxY = (maxY + highY + Math.abs(maxY - highY)) * 0.5;
      az = p[a + 2];
      bz = p[b + 2];
      const lowZ = az + bz - Math.abs(az - bz), highZ = az + bz + Math.abs(az - bz); // prettier-ignore
      minZ = (minZ + lowZ - Math.abs(minZ - lowZ)) * 0.5;
      maxZ = (maxZ + highZ + Math.abs(maxZ - highZ)) * 0.5;
    }
    const padding = (maxX - minX + (maxY - minY) + (maxZ - minZ)) * Layout.BOX_PADDING + 2 * Rounding.TinyFloat;
    const x = padding + (Math.abs(minX) + Math.abs(maxX)) * Rounding.Float;
    const y = padding + (Math.abs(minY) + Math.abs(maxY)) * Rounding.Float;
    const z = padding + (Math.abs(minZ) + Math.abs(maxZ)) * Rounding.Float;
    floats[lane + NodeWord.MinX] = (minX - x) * 0.5;
    floats[lane + NodeWord.MaxX] = (maxX + x) * 0.5;
    floats[lane + NodeWord.MinY] = (minY - y) * 0.5;
    floats[lane + NodeWord.MaxY] = (maxY + y) * 0.5;
    floats[lane + NodeWord.MinZ] = (minZ - z) * 0.5;
    floats[lane + NodeWord.MaxZ] = (maxZ + z) * 0.5;
    if (!(x + y + z <= Rounding.NearOverflow)) refitWithCare(tree, lane);
  }
  return at;
}

/** For a leaf with a coordinate that is huge or not finite. */
function refitWithCare(tree: Tree, lane: number): void {
  const leaf = childAt(tree.ints, lane);
  boundPrimitives(tree, leafFirst(leaf), leafFirst(leaf) + leafSize(leaf), leafBoxes, 0);
  if (fitLeaf(tree.floats, lane, leafBoxes, null, 0, leafSize(leaf))) padLeaf(tree.floats, lane);
}
