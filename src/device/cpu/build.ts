import { MAX_DEPTH, PrimitiveKind } from "../../bvh/layout.js";
import type { Tree } from "../../bvh/tree.js";
import { BuildFlags } from "../../dxr/enums.js";
import { buildNodes, prepareLists, sortByMortonCode, type BuildLists } from "./buildStages.js";
import { SahSplitter } from "./sahSplitter.js";
import { allocateScratch } from "./scratch.js";
import { finish, type Steps } from "./steps.js";
import type { Splitter } from "./topology.js";

/**
 * Builds over primitives or instances that are in input order.
 * @param boxes Their loose boxes. A BLAS's are found if there are none.
 */
export function buildTree(tree: Tree, boxes: Float32Array | null, flags: number, maxDepth: number = MAX_DEPTH): void {
  finish(buildSteps(tree, boxes, flags, maxDepth, false));
}

/** As `buildTree`, with pauses. */
export function* buildSteps(
  tree: Tree,
  boxes: Float32Array | null,
  flags: number,
  maxDepth: number,
  mayPause: boolean,
): Steps {
  const lists = yield* prepareLists(tree, boxes, mayPause ? undefined : allocateScratch);
  yield* buildNodes(tree, lists, yield* createSplitter(tree, lists, flags), flags, maxDepth);
}

export function* createSplitter({ kind }: Tree, lists: BuildLists, flags: number): Steps<Splitter> {
  if (flags & BuildFlags.PreferFastBuild) return yield* sortByMortonCode(lists);
  return new SahSplitter(
    lists.boxes,
    lists.order,
    lists.list(1),
    (flags & BuildFlags.PreferFastTrace) !== 0,
    kind === PrimitiveKind.Instances,
  );
}
