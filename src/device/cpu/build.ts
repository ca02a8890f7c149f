import { MAX_DEPTH } from "../../bvh/layout.js";
import type { Tree } from "../../bvh/tree.js";
import { BuildFlags } from "../../dxr/enums.js";
import { boundPrimitives, buildNodes, sortByMortonCode } from "./buildStages.js";
import { SahSplitter } from "./sahSplitter.js";
import { finish, type Steps } from "./steps.js";
import type { Splitter } from "./topology.js";

/**
 * Builds over records that are in input order. A BLAS's end up in leaf order.
 * @param instanceBoxes For a TLAS.
 */
export function buildTree(
  tree: Tree,
  instanceBoxes: Float32Array | null,
  flags: number,
  maxDepth: number = MAX_DEPTH,
): void {
  finish(buildSteps(tree, instanceBoxes, flags, maxDepth, false));
}

/** As `buildTree`, with pauses. */
export function* buildSteps(
  tree: Tree,
  instanceBoxes: Float32Array | null,
  flags: number,
  maxDepth: number,
  mayPause: boolean,
): Steps {
  const splitter = yield* createSplitter(tree, instanceBoxes, flags, mayPause);
  yield* buildNodes(tree, splitter, instanceBoxes, flags, maxDepth, mayPause);
}

export function* createSplitter(
  tree: Tree,
  instanceBoxes: Float32Array | null,
  flags: number,
  mayPause: boolean,
): Steps<Splitter> {
  const primitives = yield* boundPrimitives(tree, instanceBoxes, mayPause);
  if (flags & BuildFlags.PreferFastBuild) return yield* sortByMortonCode(primitives);
  return new SahSplitter(
    primitives.boxes,
    primitives.order,
    primitives.list(1),
    (flags & BuildFlags.PreferFastTrace) !== 0,
  );
}
