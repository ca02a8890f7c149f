import { Layout, NodeWord } from "../../bvh/layout.js";
import { fitHeader, fitNode } from "./fit.js";
import { findLanes, writeInstanceRecords } from "./instanceRecords.js";
import type { StructureTable, Tree } from "./tree.js";

/** By node, the word of its lane in its parent. Found at a tree's first partial update. */
const parentLanes = new WeakMap<Tree, Int32Array>();

/** Rewrites some of a TLAS's instances from packed descs, and refits only the nodes above them. */
export function updateInstances(tree: Tree, descs: Int32Array, indices: number[], table: StructureTable): void {
  const lanes = (tree.slots ??= findLanes(tree));
  if (!parentLanes.has(tree)) parentLanes.set(tree, findParentLanes(tree));
  const parents = parentLanes.get(tree)!;
  const { floats, nodesAt } = tree;
  const nodeOf = (lane: number): number => Math.floor((lane - nodesAt) / Layout.NODE_WORDS);
  writeInstanceRecords(tree, descs, table, null, indices);
  for (const index of indices) {
    for (let node = nodeOf(lanes[index]); node > 0; node = nodeOf(parents[node])) {
      fitNode(floats, nodesAt + node * Layout.NODE_WORDS, parents[node]);
    }
  }
  fitHeader(tree);
}

function findParentLanes({ ints, nodesAt, usedWords, nodeCount }: Tree): Int32Array {
  const parents = new Int32Array(nodeCount);
  for (let node = nodesAt; node < usedWords; node += Layout.NODE_WORDS) {
    for (let lane = node; lane < node + 4; lane++) {
      const child = ints[lane + NodeWord.Children];
      if (child >= 0) parents[child] = lane;
    }
  }
  return parents;
}
