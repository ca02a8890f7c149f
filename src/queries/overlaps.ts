import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { fail } from "../dxr/errors.js";
import type { RayTracing } from "../picking/rayTracing.js";
import { Frame } from "../picking/spatial/frame.js";
import { TrianglePoint } from "../picking/spatial/pointTriangle.js";
import type { Region } from "../picking/spatial/region.js";
import { checkPoint, SceneWalk, type SpatialOptions } from "../picking/spatial/sceneWalk.js";
import { triangleMeetsBox } from "./boxTriangle.js";
import { checkRadius } from "./checks.js";
import { SceneTriangle } from "./sceneTriangle.js";
import { roundingOf, SegmentPoint } from "./segmentTriangle.js";
import { SweptRegion } from "./sweptRegion.js";

/** Options of the sphere, capsule and box overlaps. */
export interface OverlapOptions extends SpatialOptions {
  /** Called for every triangle that the volume touches, until it returns true. Without it the first ends the query. */
  onTriangle?: (triangle: SceneTriangle) => boolean | void;
}

/** Options of `OverlapsBox`. */
export interface BoxOverlapOptions extends OverlapOptions {
  /** Places the box in the world, as a mesh's world matrix does. */
  transform?: Matrix;
}

// Each is filled and read within one triangle's test, so queries that callbacks start can share them.
const point = /* @__PURE__ */ new TrianglePoint();
const segmentPoint = /* @__PURE__ */ new SegmentPoint();
const boxFrame = /* @__PURE__ */ new Frame();
const identity = /* @__PURE__ */ new Frame();
const local = /* @__PURE__ */ new Float64Array(9);

/** @param region Null for a ball. */
function overlaps(
  rt: RayTracing,
  origin: Vector3,
  region: Region | null,
  limit: number,
  touches: (walk: SceneWalk) => boolean,
  options: OverlapOptions | undefined,
): boolean {
  const onTriangle = options?.onTriangle;
  let triangle: SceneTriangle | undefined;
  let isFound = false;
  const visit = (walk: SceneWalk): void => {
    if (!touches(walk)) return;
    isFound = true;
    if (!onTriangle || onTriangle((triangle ??= new SceneTriangle()).read(walk)) === true) walk.stop();
  };
  const walk = SceneWalk.begin(rt, options);
  try {
    walk.run(origin, region ?? walk.ball, limit, () => walk.visitTriangles(visit));
    return isFound;
  } finally {
    walk.end();
  }
}

function touchesBall(walk: SceneWalk): boolean {
  return point.find(walk.corners, walk.tMax);
}

/** Whether any triangle is within `radius` of a point. */
export function OverlapsSphere(rt: RayTracing, center: Vector3, radius: number, options?: OverlapOptions): boolean {
  checkPoint("center", center);
  checkRadius(radius);
  return overlaps(rt, center, null, radius * radius, touchesBall, options);
}

/** Whether any triangle is within `radius` of the segment from `start` to `end`. */
export function OverlapsCapsule(
  rt: RayTracing,
  start: Vector3,
  end: Vector3,
  radius: number,
  options?: OverlapOptions,
): boolean {
  checkPoint("start", start);
  checkPoint("end", end);
  checkRadius(radius);
  // A capsule is the path of a sphere.
  const region = new SweptRegion();
  const { motion } = region;
  motion[0] = end.x - start.x;
  motion[1] = end.y - start.y;
  motion[2] = end.z - start.z;
  region.radius = radius;
  const touches = ({ corners }: SceneWalk): boolean => {
    for (let axis = 0; axis < 3; axis++) segmentPoint.segment[3 + axis] = motion[axis];
    segmentPoint.findForSegment(corners);
    return Math.sqrt(segmentPoint.distance) <= radius + roundingOf(corners);
  };
  return overlaps(rt, start, region, 1, touches, options);
}

/** Whether any triangle is in the box from `min` to `max`, or touches it. */
export function OverlapsBox(rt: RayTracing, min: Vector3, max: Vector3, options?: BoxOverlapOptions): boolean {
  checkPoint("min", min);
  checkPoint("max", max);
  const half = [(max.x - min.x) / 2, (max.y - min.y) / 2, (max.z - min.z) / 2];
  if (half[0] < 0 || half[1] < 0 || half[2] < 0) fail("min", "must not be above max on any axis");
  const transform = options?.transform ?? Matrix.IdentityReadOnly;
  if (!transform.m || !boxFrame.placeInWorld(transform.m, identity)) fail("transform", "must be an invertible Matrix");
  const center = Vector3.Center(min, max);
  Vector3.TransformCoordinatesToRef(center, transform, center);
  const region = new SweptRegion();
  region.setBox(half, transform.m);
  const m = boxFrame.inverse;
  const toBox = [m[0], m[1], m[2], m[4], m[5], m[6], m[8], m[9], m[10]];
  const touches = ({ corners }: SceneWalk): boolean => {
    for (let at = 0; at < 9; at += 3) {
      for (let i = 0; i < 3; i++) {
        local[at + i] = corners[at] * toBox[i] + corners[at + 1] * toBox[3 + i] + corners[at + 2] * toBox[6 + i];
      }
    }
    return triangleMeetsBox(local, half);
  };
  return overlaps(rt, center, region, 0, touches, options);
}
