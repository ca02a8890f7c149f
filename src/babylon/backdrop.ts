import type { Scene } from "@babylonjs/core/scene.pure.js";
import { isSkybox } from "./material/faces.js";

/** The linear colour behind the scene's meshes. Null if a skybox is there, or the page shows through. */
export function plainBackdropOf(scene: Scene): number[] | null {
  const { clearColor, imageProcessingConfiguration, meshes } = scene;
  const hasSkybox = meshes.some(
    (mesh) => (mesh.infiniteDistance || isSkybox(mesh.material)) && mesh.isVisible && mesh.isEnabled(),
  );
  if (hasSkybox || clearColor.a === 0) return null;
  const color = imageProcessingConfiguration.applyByPostProcess ? clearColor : clearColor.toLinearSpace();
  return [color.r, color.g, color.b];
}
