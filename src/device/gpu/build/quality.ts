import { MAX_DEPTH } from "../../../bvh/layout.js";
import type { StructureShape } from "../../../bvh/shape.js";
import { BuildFlags } from "../../../dxr/enums.js";

/** What a build flag changes. */
export interface Quality {
  /**
   * The bytes of Morton code that are sorted, one entry for each 32-bit word from the least significant. More than
   * one word keeps detail apart in a structure that also holds something huge, such as a statue and the sky.
   */
  keyBytes: readonly number[];
  /** How far along the Morton order a cluster looks for its partner: in the first pass, and in the smaller later ones. */
  radius: number;
  upperRadius: number;
  /** How far a triangle looks for another that shares an edge. */
  pairRadius: number;
  /** Of a node's memory, in tests of a typical triangle. Lower makes smaller leaves, which trace faster and take more. */
  nodePrice: number;
}

const fastBuild: Quality = { keyBytes: [4], radius: 2, upperRadius: 4, pairRadius: 4, nodePrice: 18 };
const balanced: Quality = { keyBytes: [2, 4], radius: 8, upperRadius: 16, pairRadius: 16, nodePrice: 18 };
const fastTrace: Quality = { ...balanced, keyBytes: [4, 4], radius: 16, pairRadius: 64, nodePrice: 4 };
const leastMemory: Quality = { ...balanced, pairRadius: 128, nodePrice: 1000 };

export function qualityOf({ flags }: StructureShape): Quality {
  if (flags & BuildFlags.MinimizeMemory) return leastMemory;
  if (flags & BuildFlags.PreferFastBuild) return fastBuild;
  return flags & BuildFlags.PreferFastTrace ? fastTrace : balanced;
}

/**
 * The depth that a build keeps to. Each level costs a dispatch or two, but a workgroup that runs out of height merges
 * blindly: with three levels fewer, rays through a furnished room take a sixth longer.
 */
export function levelsOf({ primitiveCount }: StructureShape): number {
  if (primitiveCount <= 4) return 1;
  return Math.min(Math.ceil(Math.log2(primitiveCount)) + 7, primitiveCount >> 1, MAX_DEPTH);
}
