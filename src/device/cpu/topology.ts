import { MAX_DEPTH, PrimitiveKind } from "../../bvh/layout.js";
import { childAt, firstLane, packLeaf, setChild } from "../../bvh/nodes.js";
import type { Tree } from "../../bvh/tree.js";
import { STEP_SIZE, type Steps } from "./steps.js";

/** Decides how runs of a list of primitives divide. */
export interface Splitter {
  /** The primitives; a split rearranges its own run. */
  readonly order: Int32Array;
  /** After a split, how much each side would gain from another. Only compared within one node. */
  leftSize: number;
  rightSize: number;
  /** Divides the run and returns where its second part starts, which may be either end if it cannot. */
  split(start: number, end: number): number;
}

/** What a tree's leaves and depth must keep to. */
export interface TreeLimits {
  /** No leaf is split off smaller. */
  minLeafSize: number;
  /** Runs up to this size become leaves. In a BLAS it is at least `6 * minLeafSize - 3`, so that all nodes fill. */
  maxLeafSize: number;
  maxDepth: number;
}

/** The runs of one node's children: run i is from `edges[i]` to `edges[i + 1]`. */
const edges = new Int32Array(5);
const sizes = new Float64Array(4);

/** Writes the child words and the header's counts, top down and level by level. Boxes are left to `fitNodes`. */
export function* buildTopology(
  tree: Tree,
  splitter: Splitter,
  limits: TreeLimits,
  stepSize: number = STEP_SIZE,
): Steps {
  const { ints, nodesAt, primitiveCount } = tree;
  parkRun(ints, firstLane(nodesAt, 0), 0, primitiveCount);
  tree.setNodeCount(1);
  for (let level = 0, node = 0; level < MAX_DEPTH; level++) {
    const levelEnd = tree.nodeCount;
    tree.endLevel(level);
    // A larger run must be quartered evenly, or the levels that are left could not hold it.
    const freeLimit = 1 << Math.min(30, 2 * Math.max(0, limits.maxDepth - level - 1));
    while (node < levelEnd) {
      node = divideNodes(tree, splitter, limits, freeLimit, node, levelEnd, stepSize);
      if (primitiveCount > stepSize) yield;
    }
  }
}

/** Until a node's turn comes, its first two children hold its run. */
function parkRun(ints: Int32Array, lane: number, start: number, end: number): void {
  setChild(ints, lane, start);
  setChild(ints, lane + 1, end);
}

/** Gives nodes their children, for one step. Returns the next node. */
function divideNodes(
  tree: Tree,
  splitter: Splitter,
  limits: TreeLimits,
  freeLimit: number,
  node: number,
  end: number,
  stepSize: number,
): number {
  const { ints, nodesAt } = tree;
  const { order } = splitter;
  const isTopLevel = tree.kind === PrimitiveKind.Instances;
  let { nodeCount } = tree;
  for (let work = 0; node < end && work < stepSize; node++) {
    const at = firstLane(nodesAt, node);
    const first = childAt(ints, at);
    const length = childAt(ints, at + 1) - first;
    work += length;
    if (isTopLevel && length <= 4) {
      for (let i = 0; i < 4; i++) setChild(ints, at + i, i < length ? packLeaf(order[first + i], 1) : packLeaf(0, 0));
      continue;
    }
    const runs = divide(first, first + length, length > freeLimit ? null : splitter, limits.minLeafSize, isTopLevel ? 4 : 0);
    for (let run = 0; run < 4; run++) {
      const start = edges[run];
      const count = run < runs ? edges[run + 1] - start : 0;
      if (count <= limits.maxLeafSize) {
        setChild(ints, at + run, packLeaf(count === 0 ? 0 : isTopLevel ? order[start] : start, count));
      } else {
        parkRun(ints, firstLane(nodesAt, nodeCount), start, start + count);
        setChild(ints, at + run, nodeCount++);
      }
    }
  }
  tree.setNodeCount(nodeCount);
  return node;
}

/**
 * Splits the largest run until there are four, in halves if there is no splitter. Returns how many there are.
 * @param nodeSize A run up to this size fits one node, so it is split only if that saves the node, and then in any way.
 */
function divide(first: number, last: number, splitter: Splitter | null, minSize: number, nodeSize: number): number {
  edges[0] = first;
  edges[1] = last;
  let runs = 1;
  for (; runs < 4; runs++) {
    let run = -1;
    for (let i = 0; i < runs; i++) {
      const size = edges[i + 1] - edges[i];
      if (size >= 2 * minSize && (size > nodeSize || size + runs <= 5) && (run < 0 || sizes[i] > sizes[run])) run = i;
    }
    if (run < 0) break;
    const start = edges[run];
    const end = edges[run + 1];
    let middle = splitter === null || end - start <= Math.max(2, nodeSize) ? start : splitter.split(start, end);
    const isSplit = middle > start && middle < end;
    middle = isSplit ? Math.min(Math.max(middle, start + minSize), end - minSize) : (start + end) >> 1;
    for (let i = runs; i > run; i--) {
      edges[i + 1] = edges[i];
      sizes[i] = sizes[i - 1];
    }
    edges[run + 1] = middle;
    // Halves rank below any real split, and among themselves by count.
    sizes[run] = isSplit ? splitter!.leftSize : -1 / (middle - start);
    sizes[run + 1] = isSplit ? splitter!.rightSize : -1 / (end - middle);
  }
  return runs;
}
