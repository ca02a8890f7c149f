import { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { CreateDecal } from "@babylonjs/core/Meshes/Builders/decalBuilder.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { fail } from "../dxr/errors.js";
import { findComponent } from "../babylon/internals.js";
import { NAME, type PickingCore } from "../picking/pickingCore.js";
import { DecalSearch } from "./decalSearch.js";

/** The options of Babylon's `CreateDecal`. */
export type DecalOptions = Parameters<typeof CreateDecal>[2];

/**
 * Babylon's `CreateDecal`, with the same arguments and the same result, but it looks only at the triangles near the
 * decal if the scene has ray tracing. `MeshBuilder.CreateDecal` does so by itself; the free function cannot be hooked.
 */
export function CreateRayTracedDecal(name: string, sourceMesh: AbstractMesh, options: DecalOptions = {}): Mesh {
  if (!sourceMesh?.getIndices) fail("sourceMesh", "must be a mesh");
  if (typeof options !== "object" || !options) fail("options", "must be an object");
  return withNearTriangles(sourceMesh, options, () => CreateDecal(name, sourceMesh, options));
}

/** Runs a decal builder, whose first read of the mesh's indices gets only the triangles that the decal may cover. */
export function withNearTriangles<T>(mesh: AbstractMesh, options: DecalOptions, build: () => T): T {
  const core = mesh?.getScene && (findComponent(mesh.getScene(), NAME) as PickingCore | null);
  const indices = core && options && !Object.hasOwn(mesh, "getIndices") && findNearTriangles(core, mesh, options);
  if (!indices) return build();
  const restore = (): boolean => Reflect.deleteProperty(mesh, "getIndices");
  mesh.getIndices = () => (restore(), indices);
  try {
    return build();
  } finally {
    restore();
  }
}

function findNearTriangles(core: PickingCore, mesh: AbstractMesh, options: DecalOptions): number[] | null {
  // With no normals, Babylon does not look at the positions either.
  if (!mesh.isVerticesDataPresent("normal") || !core.model.checkSupport()) return null;
  const { x, y, z } = options.normal || Vector3.Up();
  const position = options.position || Vector3.Zero();
  // Step by step as Babylon does it, so that the matrices are rounded alike.
  const [yaw, pitch] = [-Math.atan2(z, x) - Math.PI / 2, Math.atan2(y, Math.sqrt(x * x + z * z))];
  const turn = Matrix.RotationYawPitchRoll(yaw, pitch, options.angle || 0);
  const toDecal = Matrix.Invert(turn.multiply(Matrix.Translation(position.x, position.y, position.z)));
  return new DecalSearch(core, options.size || Vector3.One()).find(mesh, toDecal);
}
