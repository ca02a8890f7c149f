// Reads and writes nodes. A lane names one child of one node; a node's four lanes are consecutive numbers. A child is
// the index of a node, or a leaf, which is negative. These are small enough that compilers always inline them.
import { Index } from "../math/constants.js";
import { Layout, LEAF_BIT, NodeWord } from "./layout.js";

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
