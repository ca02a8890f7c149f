import type { Plane } from "@babylonjs/core/Maths/math.plane.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { fail } from "../dxr/errors.js";
import type { QueryScene } from "./queryScene.js";
import type { MeshEntry } from "../scene/meshEntry.js";

export function checkRadius(radius: number, field: string = "radius"): void {
  if (!(Number.isFinite(radius) && radius >= 0)) fail(field, `must be finite, and zero or more, not ${radius}`);
}

/** The `maxDistance` of a query's options. */
export function maxDistanceOf(options: { maxDistance?: number } | undefined): number {
  const maxDistance = options?.maxDistance ?? Infinity;
  return maxDistance >= 0 ? maxDistance : fail("maxDistance", `must be zero or more, not ${maxDistance}`);
}

/** Call it during a walk, when the list of meshes is current. */
export function entryOf(rt: QueryScene, field: string, mesh: AbstractMesh): MeshEntry {
  return rt.picker.model.entryOf(mesh) ?? fail(field, "is not a mesh of this scene");
}

export function checkPlane(field: string, plane: Plane): void {
  const { x = NaN, y = NaN, z = NaN } = plane?.normal ?? {};
  if (!Number.isFinite(x + y + z + plane?.d)) fail(field, "must be a Plane of finite numbers");
}
