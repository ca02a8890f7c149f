// How Babylon draws a mesh, where its public members do not say.
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";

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

/** Whether the app has a hand in the mesh's draw, which may then be anything. */
export function hasOwnDrawCode(mesh: Mesh): boolean {
  const { _onBeforeRenderObservable, _onBeforeBindObservable, _onBeforeDrawObservable } = mesh["_internalMeshDataInfo"];
  const { manualUpdate, overridenInstanceCount } = mesh._instanceDataStorage;
  return (
    mesh.render !== Mesh.prototype.render ||
    mesh._draw !== Mesh.prototype._draw ||
    (!!_onBeforeRenderObservable && _onBeforeRenderObservable.observers.length > +thawed.has(mesh)) ||
    !!(_onBeforeBindObservable?.hasObservers() || _onBeforeDrawObservable?.hasObservers()) ||
    !!(manualUpdate || overridenInstanceCount || mesh.forcedInstanceCount || mesh.overrideRenderingFillMode) ||
    mesh.ignoreCameraMaxZ ||
    mesh._occlusionDataStorage?.occlusionType > 0
  );
}
