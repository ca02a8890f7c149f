import type { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { fail } from "../../dxr/errors.js";
import { describeSurface, TracedPickingInfo } from "../pickingInfo.js";
import type { RayTracing } from "../rayTracing.js";
import { TrianglePoint } from "./pointTriangle.js";
import { checkPoint, SceneWalk, type SpatialOptions } from "./sceneWalk.js";

/** Options of `closestPoint`. */
export interface ClosestPointOptions extends SpatialOptions {
  /** Nothing farther away is found. The lower it is, the quicker the query. Default: no limit. */
  maxDistance?: number;
}

const nearest = new TrianglePoint();

function keepIfNearer(walk: SceneWalk): void {
  const { best, corners, offset } = walk;
  if (!nearest.find(corners, walk.tMax)) return;
  best.copy(walk.identify());
  best.u = nearest.u;
  best.v = nearest.v;
  walk.tMax = Math.min(walk.tMax, nearest.distance);
  for (let axis = 0; axis < 3; axis++) offset[axis] = nearest.coordinate(corners, axis);
}

function searchShape(walk: SceneWalk): void {
  walk.visitTriangles(keepIfNearer);
}

export function findClosestPoint(rt: RayTracing, point: Vector3, options?: ClosestPointOptions): PickingInfo {
  checkPoint("point", point);
  const maxDistance = options?.maxDistance ?? Infinity;
  if (!(maxDistance >= 0)) fail("maxDistance", `must be zero or more, not ${maxDistance}`);
  const walk = SceneWalk.begin(rt, options);
  try {
    walk.run(point, walk.ball, maxDistance * maxDistance, searchShape);
    const { best, offset } = walk;
    const result = new TracedPickingInfo();
    if (!best.mesh) return result;
    describeSurface(best, result);
    result.distance = Math.sqrt(walk.tMax);
    result.pickedPoint = new Vector3(point.x + offset[0], point.y + offset[1], point.z + offset[2]);
    return result;
  } finally {
    walk.end();
  }
}
