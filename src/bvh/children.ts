import { childAt, firstLane, leafFirst, leafSize } from "./nodes.js";
import type { Tree } from "./tree.js";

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
