import type { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { maxDistanceOf } from "./checks.js";
import { describeSurface, TracedPickingInfo } from "./pickingInfo.js";
import { FILTER_OPTIONS } from "./queryOptions.js";
import type { QueryScene } from "./queryScene.js";
import { transformTriangle } from "../bvh/primitives.js";
import type { Clipper } from "./clipping/clipper.js";
import { TrianglePoint } from "./pointTriangle.js";
import { checkPoint, SceneWalk, type SpatialOptions } from "./sceneWalk.js";
import { roomAround, touchingGap } from "./touching.js";

/** Options of `closestPoint`. */
export interface ClosestPointOptions extends SpatialOptions {
  /** Nothing farther away is found. The lower it is, the quicker the query. Default: no limit. */
  maxDistance?: number;
}

const OPTIONS = { ...FILTER_OPTIONS, minDistance: "number", maxDistance: "number" };

const nearest = new TrianglePoint();
const direction = new Vector3();

/** Of the nearest triangle so far in the shape that is being searched. No callback runs meanwhile. */
let nearestSlot = -1;

/** Leaves `corners` as the nearest piece of a triangle, since `minDistance` goes by all that is left of it. */
function chooseNearestPiece({ corners }: SceneWalk, clipper: Clipper): void {
  let [chosen, least] = [0, Infinity];
  for (let piece = 0; piece < clipper.pieceCount; piece++) {
    clipper.readPiece(piece, corners);
    if (nearest.find(corners, least)) [chosen, least] = [piece, nearest.distance];
  }
  clipper.readPiece(chosen, corners);
}

function keepIfNearer(walk: SceneWalk): void {
  if (walk.clipper?.polygon) {
    chooseNearestPiece(walk, walk.clipper);
    walk.skipPieces();
  }
  if (!nearest.find(walk.corners, walk.tMax)) return;
  const { maxDistance } = walk;
  const { minDistance } = walk.query;
  if (nearest.distance < minDistance * minDistance) return;
  if (nearest.distance > maxDistance * maxDistance) {
    const gap = Math.sqrt(nearest.distance) - maxDistance;
    if (gap > touchingGap(walk, nearest, nearest.directionToRef(walk.corners, direction), maxDistance)) return;
  }
  nearestSlot = walk.leafSlot;
  const { u, v } = walk.toFace(nearest);
  walk.surface.u = u;
  walk.surface.v = v;
  if (nearest.distance < walk.tMax) walk.tMax = nearest.distance;
}

function searchShape(walk: SceneWalk): void {
  nearestSlot = -1;
  walk.visitTriangles(keepIfNearer);
  if (nearestSlot < 0) return;
  const { best, corners, offset } = walk;
  walk.leafSlot = nearestSlot;
  best.copy(walk.identify());
  nearest.u = best.u;
  nearest.v = best.v;
  transformTriangle(walk.tree!, nearestSlot, walk.frame.matrix, corners);
  for (let axis = 0; axis < 3; axis++) offset[axis] = nearest.coordinate(corners, axis);
}

export function findClosestPoint(rt: QueryScene, point: Vector3, options?: ClosestPointOptions): PickingInfo {
  point = checkPoint("point", point);
  const maxDistance = maxDistanceOf(options);
  const walk = SceneWalk.begin(rt, options, OPTIONS);
  try {
    walk.maxDistance = maxDistance;
    walk.runInParts(point, walk.ball, (maxDistance + roomAround(point, maxDistance)) ** 2, searchShape);
    const { best, offset } = walk;
    const result = new TracedPickingInfo();
    if (!best.mesh) return result;
    describeSurface(best, result);
    result.distance = Math.min(Math.sqrt(walk.tMax), maxDistance);
    result.pickedPoint = new Vector3(point.x + offset[0], point.y + offset[1], point.z + offset[2]);
    return result;
  } finally {
    walk.end();
  }
}
