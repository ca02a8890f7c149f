import {
  HeaderWord,
  LEAF_BIT,
  LEAF_COUNT_SHIFT,
  MAX_DEPTH,
  MAX_LEAF_SIZE,
  NODE_WORDS,
  nodesOffset,
  NodeWord,
} from "./layout.js";
import type { StructureShape } from "./shape.js";

/** The size and quality of a tree. */
export interface TreeStatistics {
  /** The nodes visited plus the primitives tested by the average line through the bounds. Lower is better. */
  sahCost: number;
  /** Levels of nodes. */
  depth: number;
  nodeCount: number;
  leafCount: number;
  maxLeafSize: number;
}

/** Measures a valid tree. */
export function treeStatistics(
  shape: Pick<StructureShape, "kind" | "primitiveCount">,
  words: Uint32Array,
): TreeStatistics {
  const floats = new Float32Array(words.buffer, words.byteOffset, words.length);
  const halfArea = (min: number, max: number, step: number): number => {
    const x = floats[max] - floats[min];
    const y = floats[max + step] - floats[min + step];
    const z = floats[max + 2 * step] - floats[min + 2 * step];
    return x < 0 ? 0 : x * y + y * z + z * x;
  };
  const nodesAt = nodesOffset(shape.kind, shape.primitiveCount);
  const nodeCount = words[HeaderWord.NodeCount];
  let weightedArea = 0;
  let leafCount = 0;
  let maxLeafSize = 0;
  for (let node = 0; node < nodeCount; node++) {
    for (let lane = nodesAt + node * NODE_WORDS, end = lane + 4; lane < end; lane++) {
      const child = words[lane + NodeWord.Children];
      const tests = child < LEAF_BIT ? 1 : (child >>> LEAF_COUNT_SHIFT) & MAX_LEAF_SIZE;
      weightedArea += tests * halfArea(lane + NodeWord.MinX, lane + NodeWord.MaxX, NodeWord.MinY - NodeWord.MinX);
      if (child < LEAF_BIT || tests === 0) continue;
      leafCount++;
      maxLeafSize = Math.max(maxLeafSize, tests);
    }
  }
  const rootArea = halfArea(HeaderWord.BoundsMin, HeaderWord.BoundsMax, 1);
  const depth = words.subarray(HeaderWord.LevelEnds, HeaderWord.LevelEnds + MAX_DEPTH).indexOf(nodeCount) + 1;
  return { sahCost: 1 + (rootArea > 0 ? weightedArea / rootArea : 0), depth, nodeCount, leafCount, maxLeafSize };
}
