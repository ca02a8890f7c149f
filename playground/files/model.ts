import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.js";
import type { Scene } from "@babylonjs/core/scene.js";
import { extensionOf } from "./fileSet.js";
import type { ModelRequest } from "./modelRequest.js";

/** What is wrong with a mesh, if anything. One bad number is enough to lose the model's size, and so the picture. */
function faultOf(mesh: AbstractMesh): string | undefined {
  if (!mesh.computeWorldMatrix(true).asArray().every(Number.isFinite)) return "a transform that is not a number";
  if (mesh.isAnInstance) return;
  if (!(mesh.getVerticesData("position") ?? []).every(Number.isFinite)) return "a vertex that is not a number";
  const count = mesh.getTotalVertices();
  if (mesh.getIndices()?.some((index: number) => index >= count)) return "a face whose vertex does not exist";
}

function check({ meshes }: AssetContainer): void {
  if (!meshes.some((mesh) => mesh.getTotalVertices() > 0)) throw new Error("it holds no meshes.");
  for (const mesh of meshes) {
    const fault = faultOf(mesh);
    if (fault) throw new Error(`its mesh "${mesh.name}" has ${fault}. Repair that mesh, and export it again.`);
  }
}

/** Loads a model, not yet in the scene. Throws an error that a user can act on, and then leaves nothing behind. */
export async function loadModelAsync(scene: Scene, request: ModelRequest): Promise<AssetContainer> {
  const model = await (extensionOf(request.file.name).startsWith(".gl")
    ? (await import("./gltf.js")).loadGltfAsync(scene, request)
    : (await import("./objAndStl.js")).loadObjOrStlAsync(scene, request));
  try {
    check(model);
  } catch (error) {
    model.dispose();
    throw error;
  }
  for (const camera of model.cameras.splice(0)) camera.dispose(true);
  for (const mesh of model.meshes) {
    if (!mesh.isAnInstance) mesh.receiveShadows = true;
    if (mesh.hasThinInstances) Object.assign(mesh, { thinInstanceEnablePicking: true });
    else if (mesh.getTotalVertices() > 0) mesh.refreshBoundingInfo({ applySkeleton: true, applyMorph: true });
  }
  return model;
}
