import { Rounding } from "../math/constants.js";
import { firstCorner } from "./primitives.js";
import type { TreeWalk } from "./treeWalk.js";

/** Tests the box of a procedural primitive. */
export function meetsBox(walk: TreeWalk, slot: number): boolean {
  const at = 3 * firstCorner(walk.tree.ints, slot);
  const { positions } = walk.tree.primitives!;
  const { inverseX, inverseY, inverseZ } = walk;
  // The maximum follows the minimum.
  const nearX = 3 * +(inverseX < 0), nearY = 3 * +(inverseY < 0), nearZ = 3 * +(inverseZ < 0); // prettier-ignore
  const entry = Math.max(
    0,
    (positions[at + nearX] - walk.nearOriginX) * inverseX,
    (positions[at + 1 + nearY] - walk.nearOriginY) * inverseY,
    (positions[at + 2 + nearZ] - walk.nearOriginZ) * inverseZ,
  );
  const exit = Math.min(
    (positions[at + (3 - nearX)] - walk.farOriginX) * inverseX,
    (positions[at + 1 + (3 - nearY)] - walk.farOriginY) * inverseY,
    (positions[at + 2 + (3 - nearZ)] - walk.farOriginZ) * inverseZ,
  );
  walk.entry = walk.tMin + entry;
  return entry * (1 - Rounding.Double) <= exit && walk.entry * (1 - Rounding.Double) <= walk.tMax;
}
