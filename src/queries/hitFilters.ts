import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { Crossing } from "../device/cpu/walkRay.js";
import { CLIP_PLANES } from "../babylon/material/faces.js";
import type { LocalRay } from "../accel/localRay.js";
import type { SurfaceHit } from "./pickingInfo.js";
import type { Query } from "./query.js";
import { F32_ERROR, F64_ERROR, MAX_SLACK, type Tolerance } from "./tolerance.js";

const point = new Vector3();

function readCorner({ shape, partIndex, triangle }: SurfaceHit, corner: number, result: Vector3): Vector3 {
  const { positions, stride } = shape!.vertices;
  return Vector3.FromArrayToRef(positions, stride * shape!.vertexOf(partIndex, triangle, corner), result);
}

/** Asks as stock does: with the corners and the normalised ray in the mesh's space. */
export function passesTrianglePredicate(hit: SurfaceHit, ray: LocalRay, query: Query): boolean {
  const { shape, partIndex, triangle } = hit;
  const { isIndexed } = shape!.parts[partIndex];
  const [a, b, c] = [0, 1, 2].map((corner) => readCorner(hit, corner, new Vector3()));
  const [i, j, k] = [0, 1, 2].map((corner) => (isIndexed ? shape!.vertexOf(partIndex, triangle, corner) : -1));
  return query.trianglePredicate!(a, b, c, ray.toRay(0, query.length, query.epsilon), i, j, k);
}

export function isClipped(scene: Scene, material: Material | null, inWorld: Vector3): boolean {
  for (const name of CLIP_PLANES) {
    const plane = material?.[name] ?? scene[name];
    if (plane && plane.dotCoordinate(inWorld) > 0) return true;
  }
  return false;
}

/** Whether the nearer end of an occlusion ray is on the plane of the triangle that `tolerance` has been given. */
export function touchesAnEnd({ t, u, v }: SurfaceHit, world: LocalRay, tolerance: Tolerance): boolean {
  const { direction: normal } = tolerance;
  const end = t < 0.5 ? 0 : 1;
  const height = (end - t) * (normal.x * world.directionX + normal.y * world.directionY + normal.z * world.directionZ);
  if (height < 0) normal.negateInPlace();
  const { x, y, z } = world.pointAt(end, point);
  const size = Math.abs(x * normal.x) + Math.abs(y * normal.y) + Math.abs(z * normal.z);
  // The end may be a hit that was found in f32, along a ray of which nothing is known, or one that was stored as f32.
  const isStored = Math.fround(x) === x && Math.fround(y) === y && Math.fround(z) === z;
  const own = tolerance.limit + (isStored ? Math.min(size * F32_ERROR, 8 * MAX_SLACK) : 0);
  return !(Math.abs(height) > own + tolerance.known(u, v) + (size + world.speed) * F64_ERROR);
}

/** How far, in the world, a ray passes from the rim of `tolerance`'s triangle; infinite if rounding does not account for it. */
export function measureNearMiss(crossing: Crossing, ray: LocalRay, tolerance: Tolerance): number {
  const { t, u, v } = crossing;
  const { direction, local, matrix: m } = tolerance;
  const along = (axis: number): number => (1 - u - v) * local[axis] + u * local[3 + axis] + v * local[6 + axis];
  ray.pointAt(t, point);
  const x = point.x - along(0), y = point.y - along(1), z = point.z - along(2); // prettier-ignore
  const gap = direction
    .set(x * m[0] + y * m[4] + z * m[8], x * m[1] + y * m[5] + z * m[9], x * m[2] + y * m[6] + z * m[10])
    .length();
  direction.normalize();
  return gap <= Math.min(tolerance.worstCase(u, v), tolerance.limit) ? gap : Infinity;
}
