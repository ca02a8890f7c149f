// The stages that every build has, and the Morton build. The SAH builder is apart, so that picks can start without it.
import { fitSteps, fitTree } from "../../bvh/fit.js";
import { boundRecords, gatherRecords, recordAt } from "../../bvh/records.js";
import { maxStructureBytes, type StructureShape } from "../../bvh/shape.js";
import { Tree } from "../../bvh/tree.js";
import { BuildFlags } from "../../dxr/enums.js";
import { Box } from "../../math/constants.js";
import { MortonSplitter } from "./mortonSplitter.js";
import { inRanges, type Steps } from "./steps.js";
import { buildTopology, type Splitter } from "./topology.js";

/** Fresh memory costs more than a fast build does with it, so builds share this until it is collected. */
let lastScratch: WeakRef<ArrayBuffer> | undefined;

/** The working memory of a build: the order, and room for the records, which boxes and lists use first. */
export function buildScratchBytes(primitiveCount: number): number {
  return 4 * (primitiveCount + recordAt(primitiveCount));
}

function allocateScratch(byteLength: number): ArrayBuffer {
  let scratch = lastScratch?.deref();
  if (!scratch || scratch.byteLength < byteLength) {
    // Growing by powers of two bounds what a turn of ever larger builds keeps alive. Untouched pages cost nothing.
    scratch = new ArrayBuffer(byteLength > 2 ** 26 ? byteLength : 2 ** Math.ceil(Math.log2(byteLength + 2 ** 12)));
    lastScratch = new WeakRef(scratch);
  }
  return scratch;
}

/** A tree with no records yet, in the memory of the one that it replaces if that fits and nobody is reading it. */
export function allocateTree(shape: StructureShape, replaced: Tree | null = null): Tree {
  const length = maxStructureBytes(shape) / 4;
  const isReusable = replaced?.words.length === length && replaced.primitiveCount === shape.primitiveCount;
  // If memory runs out, it must be before the old tree is overwritten.
  if (isReusable) allocateScratch(buildScratchBytes(shape.primitiveCount));
  const words = isReusable && replaced.readers === 0 ? replaced.words : new Uint32Array(length);
  return new Tree(shape.kind, shape.primitiveCount, words);
}

/** What a splitter sorts. It lives in the scratch memory, until the next build. */
export interface Primitives {
  readonly order: Int32Array;
  readonly boxes: Float32Array;
  /** One of three spare lists. */
  list(index: number): Int32Array;
}

/** @param mayPause Whether other builds may run between the steps. It then has working memory of its own. */
export function* boundPrimitives(tree: Tree, instanceBoxes: Float32Array | null, mayPause: boolean): Steps<Primitives> {
  const count = tree.primitiveCount;
  const scratch = mayPause ? new ArrayBuffer(buildScratchBytes(count)) : allocateScratch(buildScratchBytes(count));
  const order = new Int32Array(scratch, 0, count);
  const boxes = new Float32Array(scratch, 4 * count, count * Box.Floats);
  const list = (index: number): Int32Array => new Int32Array(scratch, 4 * count * (Box.Floats + index), count);
  if (instanceBoxes) boxes.set(instanceBoxes);
  else yield* inRanges(count, (first, end) => boundRecords(tree, boxes, first, end));
  fillAscending(order);
  placeEmptyBoxes(boxes);
  yield;
  return { order, boxes, list };
}

export function* sortByMortonCode({ order, boxes, list }: Primitives): Steps<Splitter> {
  const splitter = new MortonSplitter(boxes, order, list(1), list(2), list(3));
  yield* splitter.sort(0, order.length);
  return splitter;
}

/** Makes the nodes, puts a BLAS's records in leaf order, and fits the boxes. */
export function* buildNodes(
  tree: Tree,
  splitter: Splitter,
  instanceBoxes: Float32Array | null,
  flags: number,
  maxDepth: number,
  mayPause: boolean,
): Steps {
  const [minLeafSize, maxLeafSize] = instanceBoxes ? [1, 1] : leafSizes(flags);
  yield* buildTopology(tree, splitter, { minLeafSize, maxLeafSize, maxDepth });
  if (!instanceBoxes) {
    const { order } = splitter;
    const records = new Int32Array(order.buffer, order.byteLength, tree.nodesAt);
    records.set(tree.ints.subarray(0, tree.nodesAt));
    yield* inRanges(order.length, (first, end) => gatherRecords(records, order, tree.ints, first, end));
  }
  if (mayPause) yield* fitSteps(tree, instanceBoxes);
  else fitTree(tree, instanceBoxes);
}

function leafSizes(flags: number): [min: number, max: number] {
  if (flags & BuildFlags.MinimizeMemory) return [2, 15];
  return [1, flags & BuildFlags.PreferFastBuild ? 10 : 7];
}

function fillAscending(order: Int32Array): void {
  for (let i = 0; i < order.length; i++) order[i] = i;
}

/** Makes each empty box a point beside its neighbour in the input: it stretches nothing, and may well revive there. */
function placeEmptyBoxes(boxes: Float32Array): void {
  let neighbour = 0;
  while (neighbour < boxes.length && boxes[neighbour] > boxes[neighbour + 1]) neighbour += Box.Floats;
  if (neighbour === boxes.length) return;
  for (let at = 0; at < boxes.length; at += Box.Floats) {
    if (boxes[at] <= boxes[at + 1]) neighbour = at;
    else for (let plane = 0; plane < Box.Floats; plane++) boxes[at + plane] = boxes[neighbour + (plane & ~1)];
  }
}
