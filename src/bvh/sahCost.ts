import { childAt, firstLane, laneMax, laneMin, leafSize } from "./nodes.js";
import type { Tree } from "./tree.js";

function halfArea(x: number, y: number, z: number): number {
  return x < 0 ? 0 : x * y + y * z + z * x;
}

/** The nodes visited plus the primitives tested by the average line through the bounds. Lower is better. */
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
