import { childAt, firstLane, laneMax, laneMin, leafSize } from "./nodes.js";
import type { Tree } from "./tree.js";

function halfArea(x: number, y: number, z: number): number {
  return x < 0 ? 0 : x * y + y * z + z * x;
}

/**
 * The nodes visited plus the primitives tested by the average line through the bounds. Lower is better.
 * @param maxStep Above 1, the lower levels are sampled. Whatever swells a leaf swells the levels above it too.
 */
export function sahCost(tree: Tree, maxStep: number = 1): number {
  const size = (axis: number): number => tree.boundsMax(axis) - tree.boundsMin(axis);
  const rootArea = halfArea(size(0), size(1), size(2));
  return 1 + (rootArea > 0 ? weighAreas(tree, maxStep) / rootArea : 0);
}

/** It stands alone because a loop that is compiled during its first run falls back to the interpreter after it. */
function weighAreas({ floats, ints, nodesAt, nodeCount }: Tree, maxStep: number): number {
  let weightedArea = 0;
  for (let node = 0, step; node < nodeCount; node += step) {
    step = Math.min(maxStep, (node >> 7) | 1);
    for (let lane = firstLane(nodesAt, node), end = lane + 4; lane < end; lane++) {
      const child = childAt(ints, lane);
      const x = laneMax(floats, lane, 0) - laneMin(floats, lane, 0);
      const y = laneMax(floats, lane, 1) - laneMin(floats, lane, 1);
      const z = laneMax(floats, lane, 2) - laneMin(floats, lane, 2);
      weightedArea += step * (child < 0 ? leafSize(child) : 1) * halfArea(x, y, z);
    }
  }
  return weightedArea;
}
