import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { LocalRay } from "./localRay.js";
import type { SurfaceHit } from "./pickingInfo.js";
import type { Query } from "./query.js";

const CLIP_PLANES = ["clipPlane", "clipPlane2", "clipPlane3", "clipPlane4", "clipPlane5", "clipPlane6"] as const;

const corners = [new Vector3(), new Vector3(), new Vector3()];
const point = new Vector3();
const normal = new Vector3();

function readCorner({ shape, partIndex, triangle }: SurfaceHit, corner: number, result: Vector3): Vector3 {
  return Vector3.FromArrayToRef(shape!.positions, 3 * shape!.vertexOf(partIndex, triangle, corner), result);
}

/** Asks as stock does: with the corners and the normalised ray in the mesh's space. */
export function passesTrianglePredicate(hit: SurfaceHit, ray: LocalRay, query: Query): boolean {
  const { shape, partIndex, triangle } = hit;
  const { isIndexed } = shape!.parts[partIndex];
  const [a, b, c] = [0, 1, 2].map((corner) => readCorner(hit, corner, new Vector3()));
  const [i, j, k] = [0, 1, 2].map((corner) => (isIndexed ? shape!.vertexOf(partIndex, triangle, corner) : -1));
  return query.trianglePredicate!(a, b, c, ray.toRay(0, query.length, query.epsilon), i, j, k);
}

export function isClipped(scene: Scene, material: Material | null, world: LocalRay, hit: SurfaceHit): boolean {
  world.pointAt(hit.t, point);
  for (const name of CLIP_PLANES) {
    const plane = material?.[name] ?? scene[name];
    if (plane && plane.dotCoordinate(point) > 0) return true;
  }
  return false;
}

/** Whether the ray's point at 0 or at 1 is within `distance` of the triangle's plane. */
export function touchesAnEnd(hit: SurfaceHit, ray: LocalRay, distance: number): boolean {
  for (let corner = 0; corner < 3; corner++) readCorner(hit, corner, corners[corner]);
  Vector3.CrossToRef(corners[1].subtractInPlace(corners[0]), corners[2].subtractInPlace(corners[0]), normal);
  const approach = Math.abs(normal.x * ray.directionX + normal.y * ray.directionY + normal.z * ray.directionZ);
  return Math.min(hit.t, 1 - hit.t) * approach <= distance * normal.length();
}

/** Whether the ray passes just outside the triangle, and was only let in by the tolerance at edges. */
export function isNearMiss(hit: SurfaceHit, ray: LocalRay, tolerance: number): boolean {
  const { u, v } = hit;
  if (u > 0 && v > 0 && u + v < 1 - 2 ** -40) return false;
  const isSwapped = hit.shape!.isSwapped(hit.partIndex, hit.triangle);
  ray.pointAt(hit.t, point).negateInPlace();
  readCorner(hit, 0, normal).scaleAndAddToRef(1 - u - v, point);
  readCorner(hit, 1, normal).scaleAndAddToRef(isSwapped ? v : u, point);
  readCorner(hit, 2, normal).scaleAndAddToRef(isSwapped ? u : v, point);
  return point.length() > tolerance * 2 ** -12;
}
