import { Index } from "../math/constants.js";
import { Layout } from "./layout.js";
import { childAt, firstLane, leafFirst, leafSize } from "./nodes.js";
import type { Tree } from "./tree.js";

enum Run {
  /** The most pairs of vertices that a leaf has. */
  MaxPairs = (3 * Layout.MAX_LEAF_SIZE + 1) >> 1,
  /** A run ends at this length: long enough to spare the branch predictor, and short enough to stay in the cache. */
  Words = 512,
  Room = Words + 2 * MaxPairs + 2,
}

/** The runs that are being filled, by their number of pairs. */
const runs = new Int32Array((Run.MaxPairs + 1) * Run.Room);
const runLengths = new Int32Array(Run.MaxPairs + 1);
/** The current leaf's vertices. */
const found = new Int32Array(2 * Run.MaxPairs + 1);
/** By a hash of its place, the vertex of `found` that last had it. A collision only lists a vertex twice. */
const seen = new Int32Array(256);

/**
 * Lists the distinct vertices of each leaf, which are about half of its corners. The list is a series of runs of leaves
 * that have as many: a number of pairs and a length, then for each leaf its lane and the pairs of places in `positions`.
 */
export function planRefit(tree: Tree): Int32Array {
  const leafCount = 3 * tree.nodeCount + 1;
  const mostWords = 3 * tree.primitiveCount + 2 * leafCount;
  const plan = new Int32Array(mostWords + 2 * (Math.ceil(mostWords / Run.Words) + Run.MaxPairs));
  let length = addNode(tree, 0, plan, 0);
  for (let pairs = 1; pairs <= Run.MaxPairs; pairs++) if (runLengths[pairs] > 0) length = endRun(pairs, plan, length);
  return plan.subarray(0, length);
}

/** Depth first, so that neighbours follow one another. Returns the plan's new length. */
function addNode(tree: Tree, node: number, plan: Int32Array, length: number): number {
  for (let lane = firstLane(tree.nodesAt, node), end = lane + 4; lane < end; lane++) {
    const child = childAt(tree.ints, lane);
    if (child >= 0) {
      length = addNode(tree, child, plan, length);
    } else if (leafSize(child) > 0) {
      const pairs = addLeaf(tree, lane, leafFirst(child), leafSize(child));
      if (runLengths[pairs] >= Run.Words) length = endRun(pairs, plan, length);
    }
  }
  return length;
}

/** Returns the run that it joined. */
function addLeaf({ ints, primitives }: Tree, lane: number, first: number, size: number): number {
  let count = 0;
  for (let i = 0; i < size; i++) {
    const { a, b, c } = primitives!.locate(ints, first + i);
    count = addVertex(c, addVertex(b, addVertex(a, count)));
  }
  found[count] = found[0];
  const pairs = (count + 1) >> 1;
  const at = (pairs * Run.Room + runLengths[pairs]) & Index.Mask;
  runs[at] = lane;
  for (let i = 0; i < 2 * pairs; i++) runs[at + 1 + i] = found[i];
  runLengths[pairs] += 1 + 2 * pairs;
  return pairs;
}

/** Returns the new count. It has no branch to mispredict. */
function addVertex(place: number, count: number): number {
  const hash = Math.imul(place, 0x9e3779b1) >>> 24;
  const earlier = seen[hash];
  const isNew = +(earlier >= count) | +(found[earlier] !== place);
  found[count] = place;
  seen[hash] = earlier ^ ((earlier ^ count) & -isNew);
  return (count + isNew) | 0;
}

function endRun(pairs: number, plan: Int32Array, length: number): number {
  const words = runLengths[pairs];
  runLengths[pairs] = 0;
  plan[length] = pairs;
  plan[length + 1] = words;
  plan.set(runs.subarray(pairs * Run.Room, pairs * Run.Room + words), length + 2);
  return length + 2 + words;
}
