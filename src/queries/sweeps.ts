import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { describeSurface, TracedPickingInfo } from "./pickingInfo.js";
import { FILTER_OPTIONS } from "./queryOptions.js";
import type { QueryScene } from "./queryScene.js";
import { checkPoint, SceneWalk, type SpatialOptions } from "./sceneWalk.js";
import { checkRadius } from "./checks.js";
import { ContactSearch } from "./contactSearch.js";

/** Where a sphere or a capsule meets a surface. `pickedPoint` is on the surface, and `distance` is the way travelled. */
export class ContactInfo extends TracedPickingInfo {
  /** The share of the motion that is free: 1 if nothing is hit. */
  fraction: number = 1;
  /** A unit vector from the surface towards the sphere or capsule. */
  contactNormal: Vector3 | null = null;
  /** How far to move along the normal to be clear of the triangle. Zero unless they overlapped at the start. */
  depth: number = 0;
}

const SWEEP_OPTIONS = /* @__PURE__ */ Object.assign({}, FILTER_OPTIONS, { minDistance: "number" });

/** @param motion Null asks for the deepest overlap. */
function findContact(
  rt: QueryScene,
  start: Vector3,
  end: Vector3,
  radius: number,
  motion: Vector3 | null,
  options: SpatialOptions | undefined,
): ContactInfo {
  checkRadius(radius);
  const walk = SceneWalk.begin(rt, options, motion ? SWEEP_OPTIONS : FILTER_OPTIONS);
  try {
    const result = new ContactInfo();
    const length = motion?.length() ?? 0;
    const skipped = options?.minDistance ? options.minDistance / length : 0;
    if (skipped > 1) return result;
    const center = Vector3.Center(start, end);
    motion?.scaleAndAddToRef(skipped, center);
    const search = new ContactSearch(walk, center, {
      halfAxis: [(end.x - start.x) / 2, (end.y - start.y) / 2, (end.z - start.z) / 2],
      radius,
      motion: motion?.scale(1 - skipped).asArray() ?? [0, 0, 0],
      distance: length * (1 - skipped),
    });
    if (motion) search.findFirst();
    else search.findDeepest();
    if (!walk.best.mesh) return result;
    describeSurface(walk.best, result);
    result.fraction = skipped + (1 - skipped) * walk.tMax;
    result.distance = result.fraction * length;
    result.depth = Math.max(0, -search.gap);
    result.contactNormal = search.normal;
    result.pickedPoint = center.addInPlaceFromFloats(walk.offset[0], walk.offset[1], walk.offset[2]);
    return result;
  } finally {
    walk.end();
  }
}

/**
 * The first contact of a sphere that moves by `motion`. What it touches at the start stops it only if it moves
 * farther in, so it can slide along a surface or leave it.
 */
export function SweepSphere(
  rt: QueryScene,
  center: Vector3,
  radius: number,
  motion: Vector3,
  options?: SpatialOptions,
): ContactInfo {
  center = checkPoint("center", center);
  return SweepCapsule(rt, center, center, radius, motion, options);
}

/** As `SweepSphere`, for all that is within `radius` of the segment from `start` to `end`. */
export function SweepCapsule(
  rt: QueryScene,
  start: Vector3,
  end: Vector3,
  radius: number,
  motion: Vector3,
  options?: SpatialOptions,
): ContactInfo {
  start = checkPoint("start", start);
  end = checkPoint("end", end);
  motion = checkPoint("motion", motion);
  return findContact(rt, start, end, radius, motion, options);
}

/** The triangle that reaches deepest into a capsule at rest, and the way out of it. For a sphere, give one point twice. */
export function DeepestContact(
  rt: QueryScene,
  start: Vector3,
  end: Vector3,
  radius: number,
  options?: SpatialOptions,
): ContactInfo {
  start = checkPoint("start", start);
  end = checkPoint("end", end);
  return findContact(rt, start, end, radius, null, options);
}
