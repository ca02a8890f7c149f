import { copyNodes } from "../../../bvh/copyNodes.js";
import { fitHeader, fitNode } from "../../../bvh/fit.js";
import { MAX_DEPTH } from "../../../bvh/layout.js";
import { firstLane, setChild } from "../../../bvh/nodes.js";
import { boundPrimitives } from "../../../bvh/primitives.js";
import type { Tree } from "../../../bvh/tree.js";
import { BuildFlags } from "../../../dxr/enums.js";
import { Box } from "../../../math/constants.js";
import { createSplitter } from "../build.js";
import { prepareLists } from "../buildStages.js";
import type { Steps } from "../steps.js";
import type { BuildInput } from "./tasks.js";

// One large BLAS is built by several workers as four parts, which become the children of its root.

/** Enough to fill a node under any flags, so that the whole keeps to its node capacity. */
const MIN_PART = 16;

/** Some of a BLAS's primitives, by their slots in input order, and the loose boxes of all. */
export interface Part {
  order: Int32Array;
  boxes: Float32Array;
}

/** Deals the primitives into four parts, by splitting the longest run as a build would. */
export function* splitIntoParts(tree: Tree): Steps<Part[]> {
  const lists = yield* prepareLists(tree, null);
  const splitter = yield* createSplitter(tree, lists, BuildFlags.None);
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
  return runs.map(([start, end]) => ({ order: lists.order.subarray(start, end), boxes: lists.boxes }));
}

/** What a worker needs of a part. */
export function gatherPart({ slots: all }: Tree, { order, boxes }: Part): BuildInput {
  const slots = new Int32Array(order.length);
  const ownBoxes = new Float32Array(order.length * Box.Floats);
  for (let i = 0, to = 0; i < order.length; i++) {
    slots[i] = all[order[i]];
    for (let from = order[i] * Box.Floats, end = from + Box.Floats; from < end; from++) ownBoxes[to++] = boxes[from];
  }
  return { slots, boxes: ownBoxes };
}

/** What a worker needs of a whole tree. */
export function gatherWhole(tree: Tree, instanceBoxes: Float32Array | null): BuildInput {
  const boxes = instanceBoxes ?? new Float32Array(tree.primitiveCount * Box.Floats);
  if (!instanceBoxes) boundPrimitives(tree, 0, tree.primitiveCount, boxes, 0);
  return { slots: tree.slots.slice(), boxes };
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
