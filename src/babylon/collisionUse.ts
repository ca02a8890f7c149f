// Tells whether an app uses collisions or decals, so that their code loads only then.
import { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { Scene } from "@babylonjs/core/scene.pure.js";
import { patches, sourceBeneath } from "./patches.js";

const listeners = new WeakMap<Scene, (mesh: AbstractMesh) => void>();

/** Calls `listener` after a mesh's `checkCollisions` has changed. Returns the function that stops it. */
export function listenToObstacles(scene: Scene, listener: (mesh: AbstractMesh) => void): () => void {
  if (Object.getOwnPropertyDescriptor(AbstractMesh.prototype, "checkCollisions")?.set) {
    patches.wrap<AbstractMesh, [boolean]>(
      AbstractMesh.prototype,
      "checkCollisions",
      (original) =>
        function (value) {
          const isChanged = value !== this.checkCollisions;
          original.call(this, value);
          if (isChanged) listeners.get(this.getScene())?.(this);
        },
    );
  }
  listeners.set(scene, listener);
  return () => listeners.delete(scene);
}

/** Until the app imports the collision coordinator, its factory only throws. */
export function hasCollisionCoordinator(): boolean {
  return !/\bthrow\b/.test(String(Scene.CollisionCoordinatorFactory));
}

/** Each of these only throws until the app imports its builder. An app that has all three has `MeshBuilder`. */
export function hasMeshBuilder(): boolean {
  const builders = [Mesh.CreateDecal, Mesh.CreateLathe, Mesh.CreateTorusKnot];
  return builders.every((builder) => builder && !sourceBeneath(builder).includes("Import MeshBuilder"));
}
