import { childAt, firstLane, forEachChild, laneMax, laneMin, leafSize } from "./nodes.js";
import type { StructureShape } from "./shape.js";
import { Tree } from "./tree.js";

/** The size and quality of a tree. */
export interface TreeStatistics {
  /** The nodes visited plus the primitives tested by the average line through the bounds. Lower is better. */
  sahCost: number;
  /** Levels of nodes. */
  depth: number;
  nodeCount: number;
  leafCount: number;
  maxLeafSize: number;
}

function halfArea(x: number, y: number, z: number): number {
  return x < 0 ? 0 : x * y + y * z + z * x;
}

/** As in `TreeStatistics`. */
export function sahCost(tree: Tree): number {
  const { floats, ints, nodesAt, nodeCount } = tree;
  let weightedArea = 0;
  for (let node = 0; node < nodeCount; node++) {
    for (let lane = firstLane(nodesAt, node), end = lane + 4; lane < end; lane++) {
      const child = childAt(ints, lane);
      const x = laneMax(floats, lane, 0) - laneMin(floats, lane, 0);
      const y = laneMax(floats, lane, 1) - laneMin(floats, lane, 1);
      const z = laneMax(floats, lane, 2) - laneMin(floats, lane, 2);
      weightedArea += (child < 0 ? leafSize(child) : 1) * halfArea(x, y, z);
    }
  }
  const size = (axis: number): number => tree.boundsMax(axis) - tree.boundsMin(axis);
  const rootArea = halfArea(size(0), size(1), size(2));
  return 1 + (rootArea > 0 ? weightedArea / rootArea : 0);
}

/** Measures a valid tree. */
export function treeStatistics(shape: StructureShape, words: Uint32Array<ArrayBuffer>): TreeStatistics {
  const tree = new Tree(shape.kind, shape.primitiveCount, words);
  let leafCount = 0;
  let maxLeafSize = 0;
  forEachChild(tree, (child) => {
    if (child >= 0 || leafSize(child) === 0) return;
    leafCount++;
    maxLeafSize = Math.max(maxLeafSize, leafSize(child));
  });
  return { sahCost: sahCost(tree), depth: tree.depth, nodeCount: tree.nodeCount, leafCount, maxLeafSize };
}
