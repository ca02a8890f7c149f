import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { SmartArray } from "@babylonjs/core/Misc/smartArray.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { mayDisplaceVertices } from "./displacement.js";

const LISTS = ["_transparentSubMeshes", "_opaqueSubMeshes", "_alphaTestSubMeshes"] as const;

/**
 * Leaves the blended and displaced submeshes that `isSkipped` out of the cameras' own passes, until the result is
 * called. A traced picture would not cover them.
 */
export function skipBlendedDraws(scene: Scene, isSkipped: (subMesh: SubMesh) => boolean): () => void {
  const kept = LISTS.map(() => new SmartArray<SubMesh>(16));
  let restore: (() => void) | null = null;
  const observers = [
    scene.onBeforeRenderingGroupObservable.add(({ renderingManager, renderingGroupId }) => {
      if (renderingManager !== scene.renderingManager) return;
      const group = renderingManager.getRenderingGroup(renderingGroupId);
      // Babylon's lists stay whole, because frozen active meshes are not dispatched again.
      const wholes: SmartArray<SubMesh>[] = LISTS.map((name) => group[name]);
      LISTS.forEach((name, i) => {
        const isLeftOut = (subMesh: SubMesh): boolean =>
          (i === 0 || mayDisplaceVertices(subMesh.getMaterial())) && isSkipped(subMesh);
        kept[i].reset();
        wholes[i].forEach((subMesh) => isLeftOut(subMesh) || kept[i].push(subMesh));
        group[name] = kept[i];
      });
      restore = () => LISTS.forEach((name, i) => (group[name] = wholes[i]));
    }),
    scene.onAfterRenderingGroupObservable.add(({ renderingManager }) => {
      if (renderingManager === scene.renderingManager) restore?.();
    }),
  ];
  return () => observers.forEach((observer) => observer.remove(true));
}
