// How Babylon draws a mesh, where its public members do not say.
import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import type { ThinHighlightLayer } from "@babylonjs/core/Layers/thinHighlightLayer.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";

const thawed = new WeakSet<Mesh>();

/**
 * A frozen mesh draws without asking whether its shader is ready, so it vanishes for good if the shader was not. This
 * has it ask in each pass whose shader is new or still compiling.
 */
export function keepFrozenMeshDrawn(receiver: AbstractMesh): void {
  const mesh = receiver as Mesh;
  if (!mesh._instanceDataStorage?.isFrozen || thawed.has(mesh)) return;
  thawed.add(mesh);
  mesh.onBeforeRenderObservable.add(() => {
    if (mesh.subMeshes.every((subMesh) => subMesh._getDrawWrapper()?._wasPreviouslyReady)) return;
    mesh["_internalMeshDataInfo"]._effectiveMaterial = null;
  });
}

/** Those with which highlight layers set the stencil. */
function countHighlightObservers({ uniqueId, _scene }: Mesh): number {
  const lists = (_scene.effectLayers ?? []).flatMap((layer) => {
    const { _meshes, _excludedMeshes } = layer["_thinEffectLayer"] as ThinHighlightLayer;
    return layer.getEffectName() === "HighlightLayer" ? [_meshes, _excludedMeshes] : [];
  });
  return lists.filter((list) => list?.[uniqueId]).length;
}

/** Whether the app has a hand in the mesh's draw, which may then be anything. */
export function hasOwnDrawCode(mesh: Mesh): boolean {
  const { _onBeforeRenderObservable, _onBeforeBindObservable, _onBeforeDrawObservable } = mesh["_internalMeshDataInfo"];
  const { manualUpdate, overridenInstanceCount } = mesh._instanceDataStorage;
  return (
    mesh.render !== Mesh.prototype.render ||
    mesh._draw !== Mesh.prototype._draw ||
    (!!_onBeforeRenderObservable && _onBeforeRenderObservable.observers.length > +thawed.has(mesh)) ||
    (!!_onBeforeBindObservable && _onBeforeBindObservable.observers.length > countHighlightObservers(mesh)) ||
    !!(_onBeforeDrawObservable?.hasObservers() || manualUpdate || overridenInstanceCount || mesh.forcedInstanceCount)
  );
}

/** The settings with which Babylon draws a mesh in a way of its own, as one number. Most meshes have 0. */
export function drawQuirksOf(mesh: Mesh): number {
  const occlusion = mesh._occlusionDataStorage;
  const query = occlusion?.occlusionType > 0 ? 1 + +occlusion.isOccluded : 0;
  return query | (+mesh.ignoreCameraMaxZ << 2) | ((mesh.overrideRenderingFillMode ?? 0) << 3);
}

/** The shader that last drew the submesh in a pass, or null if it did not draw or may now get another. */
export function currentEffectOf(subMesh: SubMesh, material: Material, passId: number): Effect | null {
  const wrapper = subMesh._getDrawWrapper(passId);
  if (!wrapper?._wasPreviouslyReady) return null;
  const { defines, effect } = wrapper;
  return !material.isFrozen && typeof defines === "object" && defines?.isDirty ? null : effect;
}

/** The level of detail that the camera draws, which is null if it draws none. */
export function detailOf(receiver: AbstractMesh, camera: Camera): Mesh | null {
  const scene = camera.getScene();
  const chosen = receiver._internalAbstractMeshDataInfo._currentLOD.get(camera);
  if (chosen?.[1] === scene.getFrameId()) return chosen[0] as Mesh | null;
  return (scene.customLODSelector ? scene.customLODSelector(receiver, camera) : receiver.getLOD(camera)) as Mesh | null;
}

/** Whether Babylon takes the mesh's world matrix for one that turns triangles over. */
export function isMirrored(mesh: AbstractMesh): boolean {
  return mesh._getWorldMatrixDeterminant() < 0;
}
