import * as layout from "../bvh/layout.js";
import * as boxes from "./boxes.js";
import type { Tree } from "./tree.js";

const { BOX_PADDING, HEADER_WORDS, LEAF_COUNT_SHIFT, LEAF_FIRST_MASK, MAX_LEAF_SIZE, NODE_WORDS } = layout;
const { PRIMITIVE_WORDS } = layout;
const { BoundsMin, BoundsMax } = layout.HeaderWord;
const { MinX, MinY, MinZ, Children } = layout.NodeWord;
const { Geometry } = layout.PrimitiveWord;
const { Inactive } = layout.PrimitiveFlags;
const { BOX_FLOATS, fastMax, fastMin, storeEmptyBox, storePaddedAxis } = boxes;

/**
 * Recomputes every box, from the leaves up.
 * @param instanceBoxes For a TLAS; a BLAS's leaves are bounded from its records.
 */
export function fitTree(tree: Tree, instanceBoxes: Float32Array | null): void {
  const { floats, ints, nodesAt } = tree;
  for (let node = tree.usedWords - NODE_WORDS; node >= nodesAt; node -= NODE_WORDS) {
    for (let lane = node + 3; lane >= node; lane--) {
      const child = ints[lane + Children];
      if (child >= 0) fitNode(floats, nodesAt + child * NODE_WORDS, lane);
      else if (instanceBoxes === null) fitPrimitives(floats, ints, lane);
      else fitInstance(floats, ints, lane, instanceBoxes);
    }
  }
  fitHeader(tree);
}

/** Sets the header's bounds from the root. */
export function fitHeader({ floats, nodesAt }: Tree): void {
  for (let axis = 0, at = nodesAt; axis < 3; axis++, at += 8) {
    floats[BoundsMin + axis] = Math.min(floats[at], floats[at + 1], floats[at + 2], floats[at + 3]);
    floats[BoundsMax + axis] = Math.max(floats[at + 4], floats[at + 5], floats[at + 6], floats[at + 7]);
  }
}

/** Bounds the node at word `from` in the lane at word `to`. */
export function fitNode(floats: Float32Array, from: number, to: number): void {
  // Comparisons pick an index, not a branch.
  for (let end = (from + Children) | 0; from < end; from = (from + 8) | 0, to = (to + 8) | 0) {
    const a = (from + +(floats[(from + 1) | 0] < floats[from])) | 0;
    const b = (from + 2 + +(floats[(from + 3) | 0] < floats[(from + 2) | 0])) | 0;
    floats[to] = floats[(a + ((b - a) & -+(floats[b] < floats[a]))) | 0];
    const c = (from + 4 + +(floats[(from + 5) | 0] > floats[(from + 4) | 0])) | 0;
    const d = (from + 6 + +(floats[(from + 7) | 0] > floats[(from + 6) | 0])) | 0;
    floats[(to + 4) | 0] = floats[(c + ((d - c) & -+(floats[d] > floats[c]))) | 0];
  }
}

function fitInstance(floats: Float32Array, ints: Int32Array, lane: number, instanceBoxes: Float32Array): void {
  const leaf = ints[lane + Children];
  if (((leaf >> LEAF_COUNT_SHIFT) & MAX_LEAF_SIZE) === 0) return storeEmptyBox(floats, lane, 4);
  const from = (leaf & LEAF_FIRST_MASK) * BOX_FLOATS;
  for (let plane = 0; plane < BOX_FLOATS; plane++) floats[lane + plane * 4] = instanceBoxes[from + plane];
}

function fitPrimitives(floats: Float32Array, ints: Int32Array, lane: number): void {
  const leaf = ints[lane + Children];
  let at = (HEADER_WORDS + (leaf & LEAF_FIRST_MASK) * PRIMITIVE_WORDS) | 0;
  const end = (at + ((leaf >> LEAF_COUNT_SHIFT) & MAX_LEAF_SIZE) * PRIMITIVE_WORDS) | 0;
  while (at < end && ints[(at + Geometry) | 0] & Inactive) at = (at + PRIMITIVE_WORDS) | 0;
  if (at === end) return storeEmptyBox(floats, lane, 4);

  let minX = floats[at];
  let minY = floats[(at + 1) | 0];
  let minZ = floats[(at + 2) | 0];
  let maxX = minX;
  let maxY = minY;
  let maxZ = minZ;
  for (; at < end; at = (at + PRIMITIVE_WORDS) | 0) {
    if (ints[(at + Geometry) | 0] & Inactive) continue;
    const ax = floats[at];
    const bx = floats[(at + 4) | 0];
    const cx = floats[(at + 8) | 0];
    minX = fastMin(minX, fastMin(fastMin(ax, bx), cx));
    maxX = fastMax(maxX, fastMax(fastMax(ax, bx), cx));
    const ay = floats[(at + 1) | 0];
    const by = floats[(at + 5) | 0];
    const cy = floats[(at + 9) | 0];
    minY = fastMin(minY, fastMin(fastMin(ay, by), cy));
    maxY = fastMax(maxY, fastMax(fastMax(ay, by), cy));
    const az = floats[(at + 2) | 0];
    const bz = floats[(at + 6) | 0];
    const cz = floats[(at + 10) | 0];
    minZ = fastMin(minZ, fastMin(fastMin(az, bz), cz));
    maxZ = fastMax(maxZ, fastMax(fastMax(az, bz), cz));
  }
  // The sum of the leaf's edges is no less than any primitive's longest.
  const padding = (maxX - minX + (maxY - minY) + (maxZ - minZ)) * BOX_PADDING;
  storePaddedAxis(floats, lane + MinX, 4, minX, maxX, padding);
  storePaddedAxis(floats, lane + MinY, 4, minY, maxY, padding);
  storePaddedAxis(floats, lane + MinZ, 4, minZ, maxZ, padding);
}
