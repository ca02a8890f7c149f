// This brings every builder with it, so it loads only in apps that have imported MeshBuilder.
import type { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { MeshBuilder } from "@babylonjs/core/Meshes/meshBuilder.pure.js";
import { patches } from "../babylon/patches.js";
import { withNearTriangles, type DecalOptions } from "./decals.js";

/** Until no scene has ray tracing. */
export function hookDecals(): void {
  patches.wrap<object, [string, AbstractMesh, DecalOptions]>(
    MeshBuilder,
    "CreateDecal",
    (original) =>
      function (...args) {
        return withNearTriangles(args[1], args[2], () => original.apply(this, args));
      },
  );
  patches.wrap<object, [string, AbstractMesh, Vector3, Vector3, Vector3, number]>(
    Mesh,
    "CreateDecal",
    (original) =>
      function (...args) {
        const [, mesh, position, normal, size, angle] = args;
        return withNearTriangles(mesh, { position, normal, size, angle }, () => original.apply(this, args));
      },
  );
}
