// Reads and writes nodes. A lane names one child of one node; a node's four lanes are consecutive numbers. A child is
// the index of a node, or a leaf, which is negative. These are small enough that compilers always inline them.
import { Index } from "../math/constants.js";
import { Layout, LEAF_BIT, NodeWord } from "./layout.js";
import type { Tree } from "./tree.js";

export function firstLane(nodesAt: number, node: number): number {
  return (nodesAt + Math.imul(node, Layout.NODE_WORDS)) & Index.Mask;
}

export function nodeOfLane(nodesAt: number, lane: number): number {
  return Math.floor((lane - nodesAt) / Layout.NODE_WORDS);
}

export function childAt(ints: Int32Array, lane: number): number {
  return ints[lane + NodeWord.Children];
}

export function setChild(ints: Int32Array, lane: number, child: number): void {
  ints[lane + NodeWord.Children] = child;
}

/** An unused child is `packLeaf(0, 0)`. */
export function packLeaf(first: number, count: number): number {
  return LEAF_BIT | (count << Layout.LEAF_COUNT_SHIFT) | first;
}

/** The first slot of a leaf. In a TLAS it is the instance index. */
export function leafFirst(leaf: number): number {
  return leaf & Layout.LEAF_FIRST_MASK;
}

export function leafSize(leaf: number): number {
  return (leaf >> Layout.LEAF_COUNT_SHIFT) & Layout.MAX_LEAF_SIZE;
}

/** A plane of a child's box. An empty box has its minimum above its maximum. */
export function laneMin(floats: Float32Array, lane: number, axis: number): number {
  return floats[lane + axis * NodeWord.MinY];
}

export function laneMax(floats: Float32Array, lane: number, axis: number): number {
  return floats[lane + (axis * NodeWord.MinY + NodeWord.MaxX)];
}

/** Visits every child of every node, parents first. */
export function forEachChild({ ints, nodesAt, nodeCount }: Tree, visit: (child: number, lane: number) => void): void {
  for (let node = 0; node < nodeCount; node++) {
    for (let lane = firstLane(nodesAt, node), end = lane + 4; lane < end; lane++) visit(childAt(ints, lane), lane);
  }
}

/** The lane of each instance of a TLAS. */
export function findInstanceLanes(tree: Tree): Int32Array {
  const lanes = new Int32Array(tree.primitiveCount);
  forEachChild(tree, (child, lane) => {
    if (child < 0 && leafSize(child) > 0) lanes[leafFirst(child)] = lane;
  });
  return lanes;
}
