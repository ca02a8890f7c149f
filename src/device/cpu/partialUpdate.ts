import { fitHeader, fitNode } from "../../bvh/fit.js";
import { writeInstanceRecords, type BlasFinder } from "../../bvh/instances.js";
import { findInstanceLanes, forEachChild } from "../../bvh/children.js";
import { firstLane, nodeOfLane } from "../../bvh/nodes.js";
import type { Tree } from "../../bvh/tree.js";

/** By node, its lane in its parent. Found at a tree's first partial update. */
const parentLanes = new WeakMap<Tree, Int32Array>();

/** Rewrites some of a TLAS's instances from packed descs, and refits only the nodes above them. */
export function updateInstances(tree: Tree, descs: Int32Array, indices: number[], findBlas: BlasFinder): void {
  const lanes = (tree.lanes ??= findInstanceLanes(tree));
  if (!parentLanes.has(tree)) parentLanes.set(tree, findParentLanes(tree));
  const parents = parentLanes.get(tree)!;
  const { floats, nodesAt } = tree;
  writeInstanceRecords(tree, descs, findBlas, null, indices);
  for (const index of indices) {
    for (let node = nodeOfLane(nodesAt, lanes[index]); node > 0; node = nodeOfLane(nodesAt, parents[node])) {
      fitNode(floats, firstLane(nodesAt, node), parents[node]);
    }
  }
  fitHeader(tree);
}

function findParentLanes(tree: Tree): Int32Array {
  const parents = new Int32Array(tree.nodeCount);
  forEachChild(tree, (child, lane) => {
    if (child >= 0) parents[child] = lane;
  });
  return parents;
}
