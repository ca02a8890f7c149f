import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { SmartArray } from "@babylonjs/core/Misc/smartArray.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";

/** Leaves the blended submeshes that `isSkipped` out of the cameras' own passes, until the result is called. */
export function skipBlendedDraws(scene: Scene, isSkipped: (subMesh: SubMesh) => boolean): () => void {
  const kept = new SmartArray<SubMesh>(16);
  let restore: (() => void) | null = null;
  const observers = [
    scene.onBeforeRenderingGroupObservable.add(({ renderingManager, renderingGroupId }) => {
      if (renderingManager !== scene.renderingManager) return;
      const group = renderingManager.getRenderingGroup(renderingGroupId);
      // Babylon's list stays whole, because frozen active meshes are not dispatched again.
      const all = group._transparentSubMeshes;
      kept.reset();
      all.forEach((subMesh) => isSkipped(subMesh) || kept.push(subMesh));
      group._transparentSubMeshes = kept;
      restore = () => (group._transparentSubMeshes = all);
    }),
    scene.onAfterRenderingGroupObservable.add(({ renderingManager }) => {
      if (renderingManager === scene.renderingManager) restore?.();
    }),
  ];
  return () => observers.forEach((observer) => observer.remove(true));
}
