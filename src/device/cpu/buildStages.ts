// The stages that every build has, and the Morton build. The SAH builder is apart, so that picks can start without it.
import { fitNodes } from "../../bvh/fit.js";
import { nodeCapacity, PrimitiveKind, structureWords } from "../../bvh/layout.js";
import { boundPrimitives, listPrimitives, type Primitives } from "../../bvh/primitives.js";
import type { StructureShape } from "../../bvh/shape.js";
import { Tree } from "../../bvh/tree.js";
import { BuildFlags } from "../../dxr/enums.js";
import { Box, Rounding } from "../../math/constants.js";
import { MortonSplitter } from "./mortonSplitter.js";
import { inRanges, STEP_SIZE, type Steps } from "./steps.js";
import { buildTopology, type Splitter } from "./topology.js";

/** The working memory of a build: a box for each primitive, the order, and three spare lists. */
export function buildScratchBytes(primitiveCount: number): number {
  return 4 * (Box.Floats + 4) * primitiveCount;
}

export type Allocator = (byteLength: number) => ArrayBuffer;

type TreeShape = Omit<StructureShape, "geometries">;

/** The words that no build of this shape exceeds. */
export function maxTreeWords({ kind, primitiveCount, flags }: TreeShape): number {
  const nodeCount = nodeCapacity(kind, primitiveCount, (flags & BuildFlags.MinimizeMemory) !== 0);
  return structureWords(kind, primitiveCount, nodeCount, kind !== PrimitiveKind.Instances);
}

/** A tree with no nodes yet, in the memory of `replaced` if that fits. A BLAS has its primitives in input order. */
export function allocateTree(shape: TreeShape, primitives: Primitives | null, replaced: Tree | null = null): Tree {
  const length = maxTreeWords(shape);
  const words = replaced?.words.length === length ? replaced.words : new Uint32Array(length);
  const tree = new Tree(shape.kind, shape.primitiveCount, words, primitives);
  if (primitives) listPrimitives(tree);
  return tree;
}

/** What a splitter sorts. It lives in the scratch memory, until the next build. */
export interface BuildLists {
  readonly order: Int32Array;
  readonly boxes: Float32Array;
  /** One of three spare lists. */
  list(index: number): Int32Array;
}

/**
 * @param given The loose boxes. A BLAS's are found if there are none.
 * @param allocate Gives memory that builds share. Leave it out if other builds may run between the steps.
 */
export function* prepareLists(tree: Tree, given: Float32Array | null, allocate?: Allocator): Steps<BuildLists> {
  const count = tree.primitiveCount;
  const scratch = allocate?.(buildScratchBytes(count)) ?? new ArrayBuffer(buildScratchBytes(count));
  const order = new Int32Array(scratch, 0, count);
  const boxes = new Float32Array(scratch, 4 * count, count * Box.Floats);
  const list = (index: number): Int32Array => new Int32Array(scratch, 4 * count * (Box.Floats + index), count);
  if (given) boxes.set(given);
  else yield* inRanges(count, (first, end) => boundPrimitives(tree, first, end, boxes, first * Box.Floats));
  fillAscending(order);
  placeEmptyBoxes(boxes);
  yield;
  return { order, boxes, list };
}

export function* sortByMortonCode({ order, boxes, list }: BuildLists): Steps<Splitter> {
  const splitter = new MortonSplitter(boxes, order, list(1), list(2), list(3));
  yield* splitter.sort(0, order.length);
  return splitter;
}

/** Makes the nodes, puts a BLAS's slots in leaf order, and fits the boxes. It reads no vertices. */
export function* buildNodes(
  tree: Tree,
  { order, boxes, list }: BuildLists,
  splitter: Splitter,
  flags: number,
  maxDepth: number,
): Steps {
  const isTopLevel = tree.kind === PrimitiveKind.Instances;
  const [minLeafSize, maxLeafSize] = isTopLevel ? [1, 1] : leafSizes(flags);
  yield* buildTopology(tree, splitter, { minLeafSize, maxLeafSize, maxDepth });
  if (!isTopLevel) {
    const { slots } = tree;
    const unsorted = list(1);
    unsorted.set(slots);
    yield* inRanges(order.length, (first, end) => gather(unsorted, order, slots, first, end));
  }
  const { nodeCount } = tree;
  const fit = (first: number, end: number): void => fitNodes(tree, boxes, order, nodeCount - end, nodeCount - first);
  yield* inRanges(nodeCount, fit, STEP_SIZE / 8);
}

function gather(source: Int32Array, order: Int32Array, target: Int32Array, first: number, end: number): void {
  for (let i = first; i < end; i++) target[i] = source[order[i]];
}

function leafSizes(flags: number): [min: number, max: number] {
  if (flags & BuildFlags.MinimizeMemory) return [2, 15];
  if (flags & BuildFlags.PreferFastTrace) return [1, 7];
  // Larger leaves share more vertices, which makes a refit a fifth faster and rays hardly slower.
  return [1, flags & BuildFlags.AllowUpdate ? 12 : flags & BuildFlags.PreferFastBuild ? 10 : 8];
}

function fillAscending(order: Int32Array): void {
  for (let i = 0; i < order.length; i++) order[i] = i;
}

/**
 * Moves each empty box to a corner of its neighbour in the input: it stretches nothing there, and may well revive there.
 * It stays empty, by a hair along x.
 */
function placeEmptyBoxes(boxes: Float32Array): void {
  let neighbour = 0;
  while (neighbour < boxes.length && boxes[neighbour] > boxes[neighbour + 1]) neighbour += Box.Floats;
  if (neighbour === boxes.length) return;
  for (let at = 0; at < boxes.length; at += Box.Floats) {
    if (boxes[at] <= boxes[at + 1]) {
      neighbour = at;
      continue;
    }
    for (let plane = 0; plane < Box.Floats; plane++) boxes[at + plane] = boxes[neighbour + (plane & ~1)];
    const x = boxes[at];
    if (x > 0) boxes[at + 1] = x - 2 * x * Rounding.Float - Rounding.TinyFloat;
    else boxes[at] = x - 2 * x * Rounding.Float + Rounding.TinyFloat;
  }
}
