import * as layout from "../bvh/layout.js";
import { BuildFlags } from "../dxr/enums.js";
import * as boxMath from "./boxes.js";
import { fitTree } from "./fit.js";
import { writeInstanceRecords } from "./instanceRecords.js";
import { MortonSplitter } from "./mortonSplitter.js";
import { reorderRecords } from "./primitiveRecords.js";
import { SahSplitter, type SahEffort } from "./sahSplitter.js";
import { buildTopology, type Splitter } from "./topology.js";
import type { StructureTable, Tree } from "./tree.js";

const { HEADER_WORDS, MAX_DEPTH, PRIMITIVE_WORDS } = layout;
const { Geometry } = layout.PrimitiveWord;
const { Inactive } = layout.PrimitiveFlags;
const { BOX_FLOATS, fastMax, fastMin, storeEmptyBox } = boxMath;

const defaultEffort: SahEffort = { sampleSize: 128, binCount: 16, axisShare: 0.5 };
const highEffort: SahEffort = { sampleSize: 2 ** 16, binCount: 32, axisShare: 0 };

/** Small builds share this, since allocating would cost them more than building. */
const sharedScratch = new ArrayBuffer(2 ** 18);

/** The working memory of a build: a box and two list entries for each primitive, and two more for Morton codes. */
export function buildScratchBytes(primitiveCount: number, flags: number): number {
  return 4 * primitiveCount * (BOX_FLOATS + (flags & BuildFlags.PreferFastBuild ? 4 : 2));
}

function allocateBoxes(count: number, scratchBytes: number): Float32Array {
  const scratch = scratchBytes <= sharedScratch.byteLength ? sharedScratch : new ArrayBuffer(scratchBytes);
  return new Float32Array(scratch, 0, count * BOX_FLOATS);
}

/**
 * Builds over records that are in input order. A BLAS's end up in leaf order.
 * @param instanceBoxes For a TLAS.
 */
export function buildTree(
  tree: Tree,
  instanceBoxes: Float32Array | null,
  flags: number,
  maxDepth: number = MAX_DEPTH,
): void {
  const boxes = allocateBoxes(tree.primitiveCount, buildScratchBytes(tree.primitiveCount, flags));
  if (instanceBoxes) boxes.set(instanceBoxes);
  else boundRecords(tree, boxes);
  const splitter = createSplitter(boxes, flags);
  const [minLeafSize, maxLeafSize] = instanceBoxes ? [1, 1] : leafSizes(flags);
  buildTopology(tree, splitter, { minLeafSize, maxLeafSize, maxDepth });
  if (!instanceBoxes) reorderRecords(tree, splitter.order);
  fitTree(tree, instanceBoxes);
}

export function refitTopLevel(tree: Tree, descs: Int32Array, table: StructureTable): void {
  const boxes = allocateBoxes(tree.primitiveCount, 4 * BOX_FLOATS * tree.primitiveCount);
  writeInstanceRecords(tree, descs, table, boxes);
  fitTree(tree, boxes);
}

function leafSizes(flags: number): [min: number, max: number] {
  if (flags & BuildFlags.MinimizeMemory) return [2, 12];
  return [1, flags & BuildFlags.PreferFastBuild ? 8 : 5];
}

/** Its lists follow `boxes` in the same scratch memory. */
function createSplitter(boxes: Float32Array, flags: number): Splitter {
  const count = boxes.length / BOX_FLOATS;
  const list = (index: number): Int32Array => new Int32Array(boxes.buffer, 4 * count * (BOX_FLOATS + index), count);
  const order = list(0);
  for (let i = 0; i < count; i++) order[i] = i;
  placeEmptyBoxes(boxes);
  if (flags & BuildFlags.PreferFastBuild) return new MortonSplitter(boxes, order, list(1), list(2), list(3));
  return new SahSplitter(boxes, order, list(1), flags & BuildFlags.PreferFastTrace ? highEffort : defaultEffort);
}

function boundRecords({ floats, ints, primitiveCount }: Tree, boxes: Float32Array): void {
  for (let i = 0; i < primitiveCount; i++) {
    const at = (HEADER_WORDS + i * PRIMITIVE_WORDS) | 0;
    const to = (i * BOX_FLOATS) | 0;
    for (let axis = 0; axis < 3; axis++) {
      const a = floats[(at + axis) | 0];
      const b = floats[(at + axis + 4) | 0];
      const c = floats[(at + axis + 8) | 0];
      boxes[(to + 2 * axis) | 0] = fastMin(fastMin(a, b), c);
      boxes[(to + 2 * axis + 1) | 0] = fastMax(fastMax(a, b), c);
    }
    if (ints[at + Geometry] & Inactive) storeEmptyBox(boxes, to, 1);
  }
}

/** Makes each empty box a point beside its neighbour in the input: it stretches nothing, and may well revive there. */
function placeEmptyBoxes(boxes: Float32Array): void {
  let neighbour = 0;
  while (neighbour < boxes.length && boxes[neighbour] > boxes[neighbour + 1]) neighbour += BOX_FLOATS;
  if (neighbour === boxes.length) return;
  for (let at = 0; at < boxes.length; at += BOX_FLOATS) {
    if (boxes[at] <= boxes[at + 1]) neighbour = at;
    else for (let plane = 0; plane < BOX_FLOATS; plane++) boxes[at + plane] = boxes[neighbour + (plane & ~1)];
  }
}
