import { HeaderWord, Layout, NodeWord, PrimitiveFlags, PrimitiveWord } from "./layout.js";
import { clampBox, storeEmptyBox } from "./boxes.js";
import { Box, Index, Rounding } from "../math/constants.js";
import type { Tree } from "./tree.js";

/**
 * Recomputes every box, from the leaves up.
 * @param instanceBoxes For a TLAS; a BLAS's leaves are bounded from its records.
 */
export function fitTree(tree: Tree, instanceBoxes: Float32Array | null): void {
  fitChildren(tree.floats, tree.ints, tree.nodesAt, tree.nodesAt, instanceBoxes, true);
  fitHeader(tree);
}

/** As `fitTree`, from the last node to the first, which is slower but can pause. */
export function* fitSteps(tree: Tree, instanceBoxes: Float32Array | null): Generator<void, void> {
  const { floats, ints, nodesAt } = tree;
  for (let node = tree.nodeCount - 1; node >= 0; node--) {
    fitChildren(floats, ints, nodesAt, nodesAt + node * Layout.NODE_WORDS, instanceBoxes, false);
    if (node % 1024 === 0) yield;
  }
  fitHeader(tree);
}

/** As `fitTree`, where the leaves' boxes are right already. Children come after their parents. */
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

/** Depth first, which reads the records in the order they lie in. */
function fitChildren(
  floats: Float32Array,
  ints: Int32Array,
  nodesAt: number,
  node: number,
  instanceBoxes: Float32Array | null,
  isDeep: boolean,
): void {
  for (let i = 0; i < 4; i++) {
    const lane = (node + i) & Index.Mask;
    const child = ints[lane + NodeWord.Children];
    if (child >= 0) {
      const at = (nodesAt + child * Layout.NODE_WORDS) & Index.Mask;
      if (isDeep) fitChildren(floats, ints, nodesAt, at, instanceBoxes, true);
      fitNode(floats, at, lane);
    } else if (instanceBoxes === null) {
      fitPrimitives(floats, ints, lane);
    } else {
      fitInstance(floats, child, lane, instanceBoxes);
    }
  }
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

function fitInstance(floats: Float32Array, leaf: number, lane: number, instanceBoxes: Float32Array): void {
  if (((leaf >> Layout.LEAF_COUNT_SHIFT) & Layout.MAX_LEAF_SIZE) === 0) return storeEmptyBox(floats, lane, 4);
  lane &= Index.Mask;
  const from = (leaf & Layout.LEAF_FIRST_MASK) * Box.Floats;
  floats[lane + NodeWord.MinX] = instanceBoxes[from];
  floats[lane + NodeWord.MaxX] = instanceBoxes[from + 1];
  floats[lane + NodeWord.MinY] = instanceBoxes[from + 2];
  floats[lane + NodeWord.MaxY] = instanceBoxes[from + 3];
  floats[lane + NodeWord.MinZ] = instanceBoxes[from + 4];
  floats[lane + NodeWord.MaxZ] = instanceBoxes[from + 5];
}

/** This is `fastMin` and `fastMax` written out, since a compiler inlines only so many calls. */
function fitPrimitives(floats: Float32Array, ints: Int32Array, lane: number): void {
  lane &= Index.Mask;
  const leaf = ints[lane + NodeWord.Children];
  let next = Layout.HEADER_WORDS + (leaf & Layout.LEAF_FIRST_MASK) * Layout.PRIMITIVE_WORDS;
  const end = next + ((leaf >> Layout.LEAF_COUNT_SHIFT) & Layout.MAX_LEAF_SIZE) * Layout.PRIMITIVE_WORDS;
  while (next < end && ints[next + PrimitiveWord.Geometry] & PrimitiveFlags.Inactive) next += Layout.PRIMITIVE_WORDS;
  if (next === end) return storeEmptyBox(floats, lane, 4);

  let minX = floats[next];
  let minY = floats[next + 1];
  let minZ = floats[next + 2];
  let maxX = minX;
  let maxY = minY;
  let maxZ = minZ;
  for (; next < end; next += Layout.PRIMITIVE_WORDS) {
    const at = next & Index.Mask;
    if (ints[at + PrimitiveWord.Geometry] & PrimitiveFlags.Inactive) continue;
    let a = floats[at];
    let b = floats[at + 4];
    let c = floats[at + 8];
    let low = minX + c - Math.abs(minX - c);
    let high = maxX + c + Math.abs(maxX - c);
    minX = (low + (a + b - Math.abs(a - b)) - Math.abs(low - (a + b - Math.abs(a - b)))) * 0.25;
    maxX = (high + (a + b + Math.abs(a - b)) + Math.abs(high - (a + b + Math.abs(a - b)))) * 0.25;
    a = floats[at + 1];
    b = floats[at + 5];
    c = floats[at + 9];
    low = minY + c - Math.abs(minY - c);
    high = maxY + c + Math.abs(maxY - c);
    minY = (low + (a + b - Math.abs(a - b)) - Math.abs(low - (a + b - Math.abs(a - b)))) * 0.25;
    maxY = (high + (a + b + Math.abs(a - b)) + Math.abs(high - (a + b + Math.abs(a - b)))) * 0.25;
    a = floats[at + 2];
    b = floats[at + 6];
    c = floats[at + 10];
    low = minZ + c - Math.abs(minZ - c);
    high = maxZ + c + Math.abs(maxZ - c);
    minZ = (low + (a + b - Math.abs(a - b)) - Math.abs(low - (a + b - Math.abs(a - b)))) * 0.25;
    maxZ = (high + (a + b + Math.abs(a - b)) + Math.abs(high - (a + b + Math.abs(a - b)))) * 0.25;
  }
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
