// Finds room for a capsule that has been put somewhere, and so may start within anything.
import type { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Ray } from "@babylonjs/core/Culling/ray.core.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { RayFlags } from "../../dxr/enums.js";
import { FindEnclosingMeshes } from "../../queries/inside.js";
import type { QueryOptions } from "../../queries/queryOptions.js";
import type { QueryScene } from "../../queries/queryScene.js";
import type { Capsule } from "./capsule.js";

/** What a character moves in: the object that `scene.enableRayTracing()` returns. */
export interface CharacterScene extends QueryScene {
  /** The nearest hit of a ray. */
  castRay(ray: Ray, options?: QueryOptions): PickingInfo;
}

/** In heights of the capsule: how far away it looks for room. */
const MAX_REACH = 8;
/** In heights too: how far below it looks for a floor. */
const MAX_FALL = 1000;
/** From one ring of places to the next. */
const GROWTH = 1.3;
const PLACES_IN_RING = 8;

/** A closed mesh is a solid if it would not be drawn from within. Otherwise it is a room. */
function isInSolid(rt: CharacterScene, capsule: Capsule): boolean {
  const ray = new Ray(capsule.pointAt(capsule.height / 2), capsule.up);
  return FindEnclosingMeshes(rt, ray.origin, capsule.filters).some(({ mesh, thinInstanceIndex }) => {
    const predicate = (other: AbstractMesh, index: number): boolean =>
      other === mesh && (index < 0 || index === thinInstanceIndex);
    const back = rt.castRay(ray, { predicate, flags: RayFlags.CullFrontFacingTriangles });
    if (!back.hit || mesh.subMeshes[back.subMeshId]?.getMaterial(false)?.backFaceCulling === false) return false;
    const front = rt.castRay(ray, { predicate, flags: RayFlags.CullBackFacingTriangles });
    return !front.hit || front.distance > back.distance + capsule.tolerance;
  });
}

/** Moves the capsule to the nearest free place that it finds, upwards or sideways. If there is none it stays. */
export function findRoom(rt: CharacterScene, capsule: Capsule): void {
  const { feet, up, radius, height } = capsule;
  const start = feet.clone();
  const isFreeAt = (offset: Vector3, maxPushes?: number, maxDepth?: number): boolean => {
    start.addToRef(offset, feet);
    if (!capsule.pushOut(maxPushes, maxDepth) || isInSolid(rt, capsule)) return false;
    // One that has sunk to its chest in a terrain is nearer to the underside, with nothing below.
    const isLowered = feet.subtract(start).dot(up) < -capsule.tolerance;
    return !isLowered || capsule.probe(capsule.pointAt(radius), up.scale(-MAX_FALL * height)).hit;
  };
  if (isFreeAt(Vector3.Zero())) return;

  const [ahead, right] = [up.getNormalToRef(new Vector3()).normalize(), new Vector3()];
  Vector3.CrossToRef(up, ahead, right);
  const angles = Array.from({ length: PLACES_IN_RING }, (_, i) => (2 * Math.PI * i) / PLACES_IN_RING);
  const directions = [up, ...angles.map((angle) => ahead.scale(Math.cos(angle)).add(right.scale(Math.sin(angle))))];
  for (let reach = radius / 2; reach <= MAX_REACH * height; reach *= GROWTH) {
    if (!directions.some((direction) => isFreeAt(direction.scale(reach), 3, 0.9 * radius))) continue;
    capsule.advance(start.subtract(feet));
    return;
  }
  feet.copyFrom(start);
}
