import { copyNodes } from "../../../bvh/copyNodes.js";
import { fitHeader, fitNode } from "../../../bvh/fit.js";
import { MAX_DEPTH } from "../../../bvh/layout.js";
import { firstLane, setChild } from "../../../bvh/nodes.js";
import { gatherRecords, recordAt } from "../../../bvh/records.js";
import type { Tree } from "../../../bvh/tree.js";
import { BuildFlags } from "../../../dxr/enums.js";
import { createSplitter } from "../build.js";
import { allocateTree } from "../buildStages.js";
import type { Steps } from "../steps.js";

// One large BLAS is built by several workers as four parts, which become the children of its root.

/** Enough to fill a node under any flags, so that the whole keeps to its node capacity. */
const MIN_PART = 16;

/** Deals the records into four lists, by splitting the longest run as a build would. */
export function* splitIntoParts(tree: Tree): Steps<Int32Array[]> {
  const splitter = yield* createSplitter(tree, null, BuildFlags.None, true);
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
  return runs.map(([start, end]) => splitter.order.slice(start, end));
}

/** An unbuilt tree of some of `tree`'s records. */
export function makePart({ kind, ints }: Tree, records: Int32Array, flags: number): Tree {
  const part = allocateTree({ kind, flags, primitiveCount: records.length, geometries: [] });
  gatherRecords(ints, records, part.ints, 0, records.length);
  return part;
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

  let firstRecord = 0;
  for (const [lane, part] of parts.entries()) {
    ints.set(part.ints.subarray(recordAt(0), recordAt(part.primitiveCount)), recordAt(firstRecord));
    for (let level = 0; level < part.depth; level++) {
      const shift = { nodes: shifts[level][lane], childNodes: shifts[level + 1]?.[lane] ?? 0, records: firstRecord };
      copyNodes(part, [levelStart(part, level), levelStart(part, level + 1)], tree, shift);
    }
    setChild(ints, firstLane(nodesAt, 0) + lane, 1 + lane);
    fitNode(tree.floats, firstLane(nodesAt, 1 + lane), firstLane(nodesAt, 0) + lane);
    firstRecord += part.primitiveCount;
    yield;
  }
  tree.setNodeCount(nodeCount);
  fitHeader(tree);
}
