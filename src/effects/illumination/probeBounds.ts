import type { IVector3Like } from "@babylonjs/core/Maths/math.like.js";
import { fail } from "../../dxr/errors.js";

/** A box in the world, such as `mesh.getHierarchyBoundingVectors()` gives. */
export interface ProbeBounds {
  min: IVector3Like;
  max: IVector3Like;
}

export function checkBounds(field: string, bounds: ProbeBounds): ProbeBounds {
  const sides = (["x", "y", "z"] as const).map((axis) => bounds?.max?.[axis] - bounds?.min?.[axis]);
  if (!sides.every((side) => side >= 0 && side < Infinity)) {
    fail(field, "must have a finite min and max, with max no lower than min");
  }
  return bounds;
}
