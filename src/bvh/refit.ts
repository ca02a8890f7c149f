import { Box, Index } from "../math/constants.js";
import { fitHeader, fitLeaf, fitNode, padLeaf } from "./fit.js";
import { Layout, NodeWord } from "./layout.js";
import { boundPrimitives, type Primitives } from "./primitives.js";
import type { Tree } from "./tree.js";

/** For a leaf that has an inactive primitive, or none. */
const leafBoxes = new Float32Array(Layout.MAX_LEAF_SIZE * Box.Floats);
const leafOrder = Int32Array.from({ length: Layout.MAX_LEAF_SIZE }, (_, i) => i);

/** Recomputes every box of a BLAS from its vertices. */
export function refit(tree: Tree): void {
  refitChildren(tree, tree.nodesAt);
  fitHeader(tree);
}

/** Depth first, which reads the slots in the order they lie in, and finds most vertices in the cache. */
function refitChildren(tree: Tree, node: number): void {
  const { floats, ints, nodesAt } = tree;
  for (let i = 0; i < 4; i++) {
    const lane = (node + i) & Index.Mask;
    const child = ints[lane + NodeWord.Children];
    if (child >= 0) {
      const at = (nodesAt + child * Layout.NODE_WORDS) & Index.Mask;
      refitChildren(tree, at);
      fitNode(floats, at, lane);
      continue;
    }
    const first = child & Layout.LEAF_FIRST_MASK;
    const size = (child >> Layout.LEAF_COUNT_SHIFT) & Layout.MAX_LEAF_SIZE;
    if (size === 0 || !boundLeaf(floats, ints, tree.primitives!, lane, first, first + size)) {
      boundPrimitives(tree, first, first + size, leafBoxes, 0);
      if (!fitLeaf(floats, lane, leafBoxes, leafOrder, 0, size)) continue;
    }
    padLeaf(floats, lane);
  }
}

/** False if a coordinate is not finite. This is `fastMin` and `fastMax` written out: a compiler inlines only so much. */
function boundLeaf(
  floats: Float32Array,
  ints: Int32Array,
  primitives: Primitives,
  lane: number,
  first: number,
  end: number,
): boolean {
  const { positions } = primitives;
  const start = primitives.locate(ints, first).a;
  let minX = positions[start], minY = positions[start + 1], minZ = positions[start + 2]; // prettier-ignore
  let maxX = minX, maxY = minY, maxZ = minZ; // prettier-ignore
  for (let slot = first; slot < end; slot++) {
    const { a: i, b: j, c: k } = primitives.locate(ints, slot);
    let a = positions[i], b = positions[j], c = positions[k]; // prettier-ignore
    let low = minX + c - Math.abs(minX - c), high = maxX + c + Math.abs(maxX - c); // prettier-ignore
    minX = (low + (a + b - Math.abs(a - b)) - Math.abs(low - (a + b - Math.abs(a - b)))) * 0.25;
    maxX = (high + (a + b + Math.abs(a - b)) + Math.abs(high - (a + b + Math.abs(a - b)))) * 0.25;
    a = positions[i + 1];
    b = positions[j + 1];
    c = positions[k + 1];
    low = minY + c - Math.abs(minY - c);
    high = maxY + c + Math.abs(maxY - c);
    minY = (low + (a + b - Math.abs(a - b)) - Math.abs(low - (a + b - Math.abs(a - b)))) * 0.25;
    maxY = (high + (a + b + Math.abs(a - b)) + Math.abs(high - (a + b + Math.abs(a - b)))) * 0.25;
    a = positions[i + 2];
    b = positions[j + 2];
    c = positions[k + 2];
    low = minZ + c - Math.abs(minZ - c);
    high = maxZ + c + Math.abs(maxZ - c);
    minZ = (low + (a + b - Math.abs(a - b)) - Math.abs(low - (a + b - Math.abs(a - b)))) * 0.25;
    maxZ = (high + (a + b + Math.abs(a - b)) + Math.abs(high - (a + b + Math.abs(a - b)))) * 0.25;
  }
  lane &= Index.Mask;
  floats[lane + NodeWord.MinX] = minX;
  floats[lane + NodeWord.MaxX] = maxX;
  floats[lane + NodeWord.MinY] = minY;
  floats[lane + NodeWord.MaxY] = maxY;
  floats[lane + NodeWord.MinZ] = minZ;
  floats[lane + NodeWord.MaxZ] = maxZ;
  return maxX - minX + (maxY - minY) + (maxZ - minZ) < Infinity;
}
