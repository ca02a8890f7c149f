import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { describeSurface, TracedPickingInfo } from "../picking/pickingInfo.js";
import type { RayTracing } from "../picking/rayTracing.js";
import { checkPoint, SceneWalk, type SpatialOptions } from "../picking/spatial/sceneWalk.js";
import { CapsuleContact } from "./capsuleTriangle.js";
import { checkRadius } from "./checks.js";
import { SweptRegion } from "./sweptRegion.js";

/** Where a sphere or a capsule meets a surface. `pickedPoint` is on the surface, and `distance` is the way travelled. */
export class ContactInfo extends TracedPickingInfo {
  /** The share of the motion that is free: 1 if nothing is hit. */
  fraction: number = 1;
  /** A unit vector from the surface towards the sphere or capsule. */
  contactNormal: Vector3 | null = null;
  /** How far to move along the normal to be clear of the triangle. Zero unless they overlapped at the start. */
  depth: number = 0;
}

// Filled and read within one triangle's test.
const contact = /* @__PURE__ */ new CapsuleContact();

/** @param motion Null asks for the deepest overlap. */
function findContact(
  rt: RayTracing,
  start: Vector3,
  end: Vector3,
  radius: number,
  motion: Vector3 | null,
  options: SpatialOptions | undefined,
): ContactInfo {
  checkRadius(radius);
  const center = Vector3.Center(start, end);
  const region = new SweptRegion();
  const halfAxis = [(end.x - start.x) / 2, (end.y - start.y) / 2, (end.z - start.z) / 2];
  for (let axis = 0; axis < 3; axis++) region.halfAxes[axis] = halfAxis[axis];
  region.radius = radius;
  motion?.toArray(region.motion);
  const capsule = { halfAxis, radius, motion: region.motion };
  const result = new ContactInfo();

  const visit = (walk: SceneWalk): void => {
    const { corners, best, offset } = walk;
    contact.start(walk, capsule);
    const depth = Math.max(0, radius - contact.separation);
    if (motion ? !contact.sweep(corners, capsule, walk.tMax) : contact.separation > radius) return;
    if (best.mesh && contact.time === walk.tMax && depth <= result.depth) return;
    best.copy(walk.identify());
    best.u = contact.nearest.u;
    best.v = contact.nearest.v;
    for (let axis = 0; axis < 3; axis++) offset[axis] = contact.nearest.coordinate(corners, axis);
    walk.tMax = result.fraction = contact.time;
    result.depth = depth;
    (result.contactNormal ??= new Vector3()).copyFrom(contact.normal);
  };
  const walk = SceneWalk.begin(rt, options);
  try {
    walk.run(center, region, motion ? 1 : 0, () => walk.visitTriangles(visit));
    if (!walk.best.mesh) return result;
    describeSurface(walk.best, result);
    result.distance = motion ? result.fraction * motion.length() : 0;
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
  rt: RayTracing,
  center: Vector3,
  radius: number,
  motion: Vector3,
  options?: SpatialOptions,
): ContactInfo {
  checkPoint("center", center);
  return SweepCapsule(rt, center, center, radius, motion, options);
}

/** As `SweepSphere`, for all that is within `radius` of the segment from `start` to `end`. */
export function SweepCapsule(
  rt: RayTracing,
  start: Vector3,
  end: Vector3,
  radius: number,
  motion: Vector3,
  options?: SpatialOptions,
): ContactInfo {
  checkPoint("start", start);
  checkPoint("end", end);
  checkPoint("motion", motion);
  return findContact(rt, start, end, radius, motion, options);
}

/** The triangle that reaches deepest into a capsule at rest, and the way out of it. For a sphere, give one point twice. */
export function DeepestContact(
  rt: RayTracing,
  start: Vector3,
  end: Vector3,
  radius: number,
  options?: SpatialOptions,
): ContactInfo {
  checkPoint("start", start);
  checkPoint("end", end);
  return findContact(rt, start, end, radius, null, options);
}
