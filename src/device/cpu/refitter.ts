import { refit } from "../../bvh/refit.js";
import { planRefit } from "../../bvh/refitPlan.js";
import type { Tree } from "../../bvh/tree.js";
import { setIdleTimeout } from "./idle.js";

/** A plan is dropped once it has not been used for between one and two of these. */
const REST_MILLISECONDS = 1000;

interface KeptPlan {
  stride: number;
  plan: Int32Array;
}

let recent: WeakMap<Tree, KeptPlan> | null = null;
let older: WeakMap<Tree, KeptPlan> | null = null;

/**
 * Recomputes every box of a BLAS. A plan takes longer to make than to follow, so it is kept while the tree keeps moving.
 * @param earlier This tree or the one that it is a copy of, if the indices are still those of its last refit.
 */
export function refitTree(tree: Tree, earlier: Tree | null): void {
  const { stride } = tree.primitives!;
  let kept = earlier && (recent?.get(earlier) ?? older?.get(earlier));
  if (kept?.stride !== stride) kept = { stride, plan: planRefit(tree) };
  if (!recent && !older) setIdleTimeout(age, REST_MILLISECONDS);
  (recent ??= new WeakMap()).set(tree, kept);
  refit(tree, kept.plan);
}

function age(): void {
  [older, recent] = [recent, null];
  if (older) setIdleTimeout(age, REST_MILLISECONDS);
}
