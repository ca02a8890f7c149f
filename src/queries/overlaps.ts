import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { fail } from "../dxr/errors.js";
import { FILTER_OPTIONS, type OptionTypes } from "./queryOptions.js";
import type { QueryScene } from "./queryScene.js";
import { Frame } from "./frame.js";
import { TrianglePoint } from "./pointTriangle.js";
import type { Region } from "./region.js";
import { checkPoint, SceneWalk, type SpatialOptions } from "./sceneWalk.js";
import { triangleMeetsBox } from "./boxTriangle.js";
import { checkRadius } from "./checks.js";
import { SceneTriangle } from "./sceneTriangle.js";
import { roundingOf, SegmentPoint } from "./segmentTriangle.js";
import { SweptRegion } from "./sweptRegion.js";
import { roomAround, touchingGap } from "./touching.js";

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

const OPTIONS = /* @__PURE__ */ Object.assign({}, FILTER_OPTIONS, { onTriangle: "function" });
const BOX_OPTIONS = /* @__PURE__ */ Object.assign({}, OPTIONS, { transform: "object" });

// Each is filled and read within one triangle's test, so queries that callbacks start can share them.
const point = /* @__PURE__ */ new TrianglePoint();
const segmentPoint = /* @__PURE__ */ new SegmentPoint();
const boxFrame = /* @__PURE__ */ new Frame();
const identity = /* @__PURE__ */ new Frame();
const local = /* @__PURE__ */ new Float64Array(9);
const direction = /* @__PURE__ */ new Vector3();

/** @param region Null for a ball. */
function overlaps(
  rt: QueryScene,
  origin: Vector3,
  region: Region | null,
  limit: number,
  touches: (walk: SceneWalk) => boolean,
  options: OverlapOptions | undefined,
  types: OptionTypes = OPTIONS,
): boolean {
  const onTriangle = options?.onTriangle;
  let triangle: SceneTriangle | undefined;
  let isFound = false;
  const visit = (walk: SceneWalk): void => {
    if (!touches(walk)) return;
    isFound = true;
    walk.skipPieces();
    if (!onTriangle || onTriangle((triangle ??= new SceneTriangle()).read(walk)) === true) walk.stop();
  };
  const walk = SceneWalk.begin(rt, options, types);
  try {
    walk.runInParts(origin, region ?? walk.ball, limit, () => walk.visitTriangles(visit));
    return isFound;
  } finally {
    walk.end();
  }
}

/** Whether any triangle is within `radius` of a point. */
export function OverlapsSphere(rt: QueryScene, center: Vector3, radius: number, options?: OverlapOptions): boolean {
  center = checkPoint("center", center);
  checkRadius(radius);
  const touches = (walk: SceneWalk): boolean => {
    const { corners } = walk;
    if (!point.find(corners, walk.tMax)) return false;
    const gap = Math.sqrt(point.distance) - radius - roundingOf(corners);
    if (gap <= 0) return true;
    return gap <= touchingGap(walk, point, point.directionToRef(corners, direction), radius);
  };
  return overlaps(rt, center, null, (radius + roomAround(center, radius)) ** 2, touches, options);
}

/** Whether any triangle is within `radius` of the segment from `start` to `end`. */
export function OverlapsCapsule(
  rt: QueryScene,
  start: Vector3,
  end: Vector3,
  radius: number,
  options?: OverlapOptions,
): boolean {
  start = checkPoint("start", start);
  end = checkPoint("end", end);
  checkRadius(radius);
  // A capsule is the path of a sphere.
  const region = new SweptRegion();
  const { motion } = region;
  motion[0] = end.x - start.x;
  motion[1] = end.y - start.y;
  motion[2] = end.z - start.z;
  const room = roomAround(start, radius + Vector3.Distance(start, end));
  region.radius = radius + room;
  const touches = (walk: SceneWalk): boolean => {
    const { corners } = walk;
    for (let axis = 0; axis < 3; axis++) segmentPoint.segment[3 + axis] = motion[axis];
    segmentPoint.findForSegment(corners);
    const gap = Math.sqrt(segmentPoint.distance) - radius - roundingOf(corners);
    if (gap <= 0 || gap > room) return gap <= 0;
    return gap <= touchingGap(walk, segmentPoint, segmentPoint.directionToRef(corners, direction), radius);
  };
  return overlaps(rt, start, region, 1, touches, options);
}

/** Whether any triangle is in the box from `min` to `max`, or touches it. */
export function OverlapsBox(rt: QueryScene, min: Vector3, max: Vector3, options?: BoxOverlapOptions): boolean {
  min = checkPoint("min", min);
  max = checkPoint("max", max);
  const half = [(max.x - min.x) / 2, (max.y - min.y) / 2, (max.z - min.z) / 2];
  if (half[0] < 0 || half[1] < 0 || half[2] < 0) fail("min", "must not be above max on any axis");
  const transform = options?.transform ?? Matrix.IdentityReadOnly;
  if (!transform.m || !boxFrame.placeInWorld(transform.m, identity)) fail("transform", "must be an invertible Matrix");
  const center = Vector3.Center(min, max);
  Vector3.TransformCoordinatesToRef(center, transform, center);
  const region = new SweptRegion();
  region.setBox(half, transform.m);
  const size = Math.hypot(...region.halfAxes);
  const room = (region.radius = roomAround(center, 2 * size));
  const m = boxFrame.inverse;
  const toBox = [m[0], m[1], m[2], m[4], m[5], m[6], m[8], m[9], m[10]];
  /** One unit of the world across each pair of faces, in the box's units. */
  const scales = half.map((_, i) => Math.sqrt(m[i] ** 2 + m[4 + i] ** 2 + m[8 + i] ** 2));
  const roomy = half.map((value, i) => value + room * scales[i]);
  const touches = (walk: SceneWalk): boolean => {
    const { corners } = walk;
    for (let at = 0; at < 9; at += 3) {
      for (let i = 0; i < 3; i++) {
        local[at + i] = corners[at] * toBox[i] + corners[at + 1] * toBox[3 + i] + corners[at + 2] * toBox[6 + i];
      }
    }
    if (!triangleMeetsBox(local, roomy)) return false;
    if (triangleMeetsBox(local, half)) return true;
    point.find(local, Infinity);
    const widened = half.map((value, i) => {
      direction
        .set(toBox[i], toBox[3 + i], toBox[6 + i])
        .scaleInPlace((point.coordinate(local, i) > 0 ? -1 : 1) / scales[i]);
      return value + (touchingGap(walk, point, direction, size) + roundingOf(corners)) * scales[i];
    });
    return triangleMeetsBox(local, widened);
  };
  return overlaps(rt, center, region, 0, touches, options, BOX_OPTIONS);
}
