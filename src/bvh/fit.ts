import { HeaderWord, Layout, NodeWord, PrimitiveKind } from "./layout.js";
import { clampBox, fastMax, fastMin, storeEmptyBox } from "./boxes.js";
import { Box, Index, Rounding } from "../math/constants.js";
import type { Tree } from "./tree.js";

/**
 * Computes the boxes of the nodes from `end - 1` down to `first`. Children come after their parents.
 * @param boxes The loose box of each primitive or instance.
 * @param order The box in each slot of a BLAS. Null if they are in the order of the slots.
 */
export function fitNodes(tree: Tree, boxes: Float32Array, order: Int32Array | null, first: number, end: number): void {
  const { floats, ints, nodesAt } = tree;
  const isTopLevel = tree.kind === PrimitiveKind.Instances;
  for (let node = end - 1; node >= first; node--) {
    for (let i = 0; i < 4; i++) {
      const lane = (nodesAt + node * Layout.NODE_WORDS + i) & Index.Mask;
      const child = ints[lane + NodeWord.Children];
      const slot = child & Layout.LEAF_FIRST_MASK;
      const size = (child >> Layout.LEAF_COUNT_SHIFT) & Layout.MAX_LEAF_SIZE;
      if (child >= 0) fitNode(floats, nodesAt + child * Layout.NODE_WORDS, lane);
      else if (isTopLevel) fitLeaf(floats, lane, boxes, null, slot, slot + size);
      else if (fitLeaf(floats, lane, boxes, order, slot, slot + size)) padLeaf(floats, lane);
    }
  }
  if (first === 0) fitHeader(tree);
}

/** Sets the header's bounds from the root. */
export function fitHeader({ floats, nodesAt }: Tree): void {
  for (let axis = 0, at = nodesAt; axis < 3; axis++, at += 8) {
    floats[HeaderWord.BoundsMin + axis] = Math.min(floats[at], floats[at + 1], floats[at + 2], floats[at + 3]);
    floats[HeaderWord.BoundsMax + axis] = Math.max(floats[at + 4], floats[at + 5], floats[at + 6], floats[at + 7]);
  }
}

/** Bounds the node whose first lane is `from` in the lane `to`. */
export function fitNode(floats: Float32Array, from: number, to: number): void {
  // Comparisons pick an index, not a branch.
  for (let axis = 0; axis < NodeWord.Children; axis += 8) {
    const at = (from + axis) & Index.Mask;
    const plane = (to + axis) & Index.Mask;
    const a = +(floats[at + 1] < floats[at]);
    const b = 2 + +(floats[at + 3] < floats[at + 2]);
    const c = 4 + +(floats[at + 5] > floats[at + 4]);
    const d = 6 + +(floats[at + 7] > floats[at + 6]);
    floats[plane] = floats[at + ((a ^ ((a ^ b) & -+(floats[at + b] < floats[at + a]))) & 7)];
    floats[plane + 4] = floats[at + ((c ^ ((c ^ d) & -+(floats[at + d] > floats[at + c]))) & 7)];
  }
}

/** Bounds a range of boxes, or those that it names in `order`. False, with an empty box, if all of them are empty. */
export function fitLeaf(
  floats: Float32Array,
  lane: number,
  boxes: Float32Array,
  order: Int32Array | null,
  first: number,
  end: number,
): boolean {
  let minX = 0, maxX = 0, minY = 0, maxY = 0, minZ = 0, maxZ = 0, isEmpty = true; // prettier-ignore
  for (let i = first; i < end; i++) {
    const at = Math.imul(order === null ? i : order[i], Box.Floats) & Index.Mask;
    if (boxes[at] > boxes[at + 1]) continue;
    minX = isEmpty ? boxes[at] : fastMin(minX, boxes[at]);
    maxX = isEmpty ? boxes[at + 1] : fastMax(maxX, boxes[at + 1]);
    minY = isEmpty ? boxes[at + 2] : fastMin(minY, boxes[at + 2]);
    maxY = isEmpty ? boxes[at + 3] : fastMax(maxY, boxes[at + 3]);
    minZ = isEmpty ? boxes[at + 4] : fastMin(minZ, boxes[at + 4]);
    maxZ = isEmpty ? boxes[at + 5] : fastMax(maxZ, boxes[at + 5]);
    isEmpty = false;
  }
  lane &= Index.Mask;
  floats[lane + NodeWord.MinX] = minX;
  floats[lane + NodeWord.MaxX] = maxX;
  floats[lane + NodeWord.MinY] = minY;
  floats[lane + NodeWord.MaxY] = maxY;
  floats[lane + NodeWord.MinZ] = minZ;
  floats[lane + NodeWord.MaxZ] = maxZ;
  if (isEmpty) storeEmptyBox(floats, lane, 4);
  return !isEmpty;
}

/** Grows the box of a BLAS's leaf by `BOX_PADDING`. */
export function padLeaf(floats: Float32Array, lane: number): void {
  lane &= Index.Mask;
  const minX = floats[lane + NodeWord.MinX], maxX = floats[lane + NodeWord.MaxX]; // prettier-ignore
  const minY = floats[lane + NodeWord.MinY], maxY = floats[lane + NodeWord.MaxY]; // prettier-ignore
  const minZ = floats[lane + NodeWord.MinZ], maxZ = floats[lane + NodeWord.MaxZ]; // prettier-ignore
  // The sum of the leaf's edges is no less than any primitive's longest. The rest of the growth rounds outward.
  const padding = (maxX - minX + (maxY - minY) + (maxZ - minZ)) * Layout.BOX_PADDING + Rounding.TinyFloat;
  const x = padding + (Math.abs(minX) + Math.abs(maxX)) * Rounding.Float;
  const y = padding + (Math.abs(minY) + Math.abs(maxY)) * Rounding.Float;
  const z = padding + (Math.abs(minZ) + Math.abs(maxZ)) * Rounding.Float;
  floats[lane + NodeWord.MinX] = minX - x;
  floats[lane + NodeWord.MaxX] = maxX + x;
  floats[lane + NodeWord.MinY] = minY - y;
  floats[lane + NodeWord.MaxY] = maxY + y;
  floats[lane + NodeWord.MinZ] = minZ - z;
  floats[lane + NodeWord.MaxZ] = maxZ + z;
  if (x + y + z > Rounding.NearOverflow) clampBox(floats, lane, 4);
}
