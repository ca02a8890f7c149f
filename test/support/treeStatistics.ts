import { forEachChild } from "../../src/bvh/children.js";
import { leafSize } from "../../src/bvh/nodes.js";
import { sahCost } from "../../src/bvh/sahCost.js";
import { Tree } from "../../src/bvh/tree.js";

/** Measures a valid tree. */
export function treeStatistics(shape, words) {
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
