import type { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Weights } from "./clipping/clipper.js";
import type { SceneWalk } from "./sceneWalk.js";
import { F32_ERROR, F64_ERROR, MAX_SLACK, Tolerance } from "./tolerance.js";

/** Half a step of f32 at two million units. Beyond that, f32 places nothing well enough to touch. */
const MAX_ROOM = 2 ** -4;

/** Of the triangle that `touchingGap` was last asked about. No callback may run before it is read. */
export const tolerance = /* @__PURE__ */ new Tolerance();

/** How much wider a search must be to find all that touches something within `reach` of a point. */
export function roomAround({ x, y, z }: Vector3, reach: number): number {
  return MAX_SLACK + Math.min(2 * F32_ERROR * (Math.abs(x) + Math.abs(y) + Math.abs(z) + reach), MAX_ROOM);
}

/** No `touchingGap` for a size of zero, anywhere on the shape that a walk is at, is wider. */
export function mostGapOf({ surface, frame, entry, world }: SceneWalk): number {
  const { bounds } = surface.shape!;
  const { matrix: m } = frame;
  let sum = 0;
  for (let i = 0; i < 3; i++) {
    const reach = Math.max(-bounds[i], bounds[3 + i]);
    const host = entry!.world[12 + i];
    sum += 2 * reach * (Math.abs(m[4 * i]) + Math.abs(m[4 * i + 1]) + Math.abs(m[4 * i + 2]));
    sum += Math.abs(host) + Math.abs(m[12 + i] + world.inverse[12 + i] - host);
  }
  return 6 * F32_ERROR * sum;
}

/**
 * The widest gap that still counts as touching the walk's triangle.
 * @param point On the walk's `corners`.
 * @param direction A unit vector from there across the gap.
 * @param size Of the coordinates that place the other side of the gap, which may have been f32 too.
 */
export function touchingGap(walk: SceneWalk, point: Weights, direction: Vector3, size: number): number {
  const origin = walk.world.inverse;
  const { u, v } = walk.toFace(point);
  tolerance.setTriangle(walk.tree!, walk.leafSlot, walk.entry!, walk.surface.thinIndex);
  tolerance.direction.copyFrom(direction);
  const worstCase = Math.min(tolerance.worstCase(u, v) + 4 * F32_ERROR * size, tolerance.limit);
  const ofDoubles = F64_ERROR * (Math.abs(origin[12]) + Math.abs(origin[13]) + Math.abs(origin[14]) + size);
  return tolerance.known(u, v) + worstCase + ofDoubles;
}
