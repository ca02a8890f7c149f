import { copyNodes } from "../../../bvh/copyNodes.js";
import { fitHeader, fitNode } from "../../../bvh/fit.js";
import { MAX_DEPTH } from "../../../bvh/layout.js";
import { firstLane, setChild } from "../../../bvh/nodes.js";
import { Tree } from "../../../bvh/tree.js";
import { BuildFlags } from "../../../dxr/enums.js";
import { Box } from "../../../math/constants.js";
import { createSplitter } from "../build.js";
import { maxTreeWords, prepareLists } from "../buildStages.js";
import type { Steps } from "../steps.js";

// One large BLAS is built by several workers as four parts, which become the children of its root.

/** Enough to fill a node under any flags, so that the whole keeps to its node capacity. */
const MIN_PART = 16;

/** Some of a BLAS's primitives, by their slots in input order, and the loose boxes of all. */
export interface Part {
  slots: Int32Array;
  boxes: Float32Array;
}

/** Deals the primitives into four parts, by splitting the longest run as a build would. */
export function* splitIntoParts(tree: Tree): Steps<Part[]> {
  const lists = yield* prepareLists(tree, null, true);
  const splitter = yield* createSplitter(lists, BuildFlags.None);
  const runs = [[0, tree.primitiveCount]];
  while (runs.length < 4) {
    yield;
    const [start, end] = runs.shift()!;
    const found = splitter.split(start, end);
    const isSplit = found > start && found < end;
    const middle = isSplit ? Math.min(Math.max(found, start + MIN_PART), end - MIN_PART) : (start + end) >> 1;
    runs.push([start, middle], [middle, end]);
    // Longest first is also the order in which workers share them best.
    runs.sort((a, b) => b[1] - b[0] - (a[1] - a[0]));
  }
  return runs.map(([start, end]) => ({ slots: lists.order.subarray(start, end), boxes: lists.boxes }));
}

/** An unbuilt tree of a part, and its loose boxes. */
export function makePart(
  whole: Tree,
  { slots, boxes }: Part,
  flags: number,
): { tree: Tree; boxes: Float32Array<ArrayBuffer> } {
  const { kind } = whole;
  const primitiveCount = slots.length;
  const tree = new Tree(
    kind,
    primitiveCount,
    new Uint32Array(maxTreeWords({ kind, flags, primitiveCount })),
    whole.primitives,
  );
  const ownBoxes = new Float32Array(primitiveCount * Box.Floats);
  const [from, to] = [whole.slots, tree.slots];
  for (let i = 0; i < primitiveCount; i++) {
    to[i] = from[slots[i]];
    for (let plane = 0; plane < Box.Floats; plane++)
      ownBoxes[i * Box.Floats + plane] = boxes[slots[i] * Box.Floats + plane];
  }
  return { tree, boxes: ownBoxes };
}

/** Overwrites `tree` with the four built parts under a new root, their levels interleaved. */
export function* joinParts(tree: Tree, parts: Tree[]): Steps {
  const { ints, nodesAt, levelEnds } = tree;
  const levelStart = (part: Tree, level: number): number => (level > 0 ? part.levelEnds[level - 1] : 0);
  let nodeCount = (levelEnds[0] = 1);
  // What to add to the index of a node, by level and part.
  const shifts = Array.from({ length: MAX_DEPTH - 1 }, (_, level) => {
    const row = parts.map((part) => {
      const shift = nodeCount - levelStart(part, level);
      nodeCount = shift + levelStart(part, level + 1);
      return shift;
    });
    levelEnds[level + 1] = nodeCount;
    return row;
  });

  let firstSlot = 0;
  for (const [lane, part] of parts.entries()) {
    tree.slots.set(part.slots, firstSlot);
    for (let level = 0; level < part.depth; level++) {
      const shift = { nodes: shifts[level][lane], childNodes: shifts[level + 1]?.[lane] ?? 0, slots: firstSlot };
      copyNodes(part, [levelStart(part, level), levelStart(part, level + 1)], tree, shift);
    }
    setChild(ints, firstLane(nodesAt, 0) + lane, 1 + lane);
    fitNode(tree.floats, firstLane(nodesAt, 1 + lane), firstLane(nodesAt, 0) + lane);
    firstSlot += part.primitiveCount;
    yield;
  }
  tree.setNodeCount(nodeCount);
  fitHeader(tree);
}
