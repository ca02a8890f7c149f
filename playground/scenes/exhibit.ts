import type { AssetContainer } from "@babylonjs/core/assetContainer.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { PLINTH_HEIGHT } from "./courtyard.js";

const EXHIBIT_SIZE = 3.6;
const PLINTH_TOP = new Vector3(0, PLINTH_HEIGHT, 0);

/** Adds a model to its scene, without its lights and cameras, scaled to stand at `place`. Dispose of the result. */
export function exhibit(model: AssetContainer, place = PLINTH_TOP, size = EXHIBIT_SIZE): { dispose(): void } {
  for (const node of [...model.lights, ...model.cameras]) node.dispose(true);
  model.addAllToScene();
  const stand = new TransformNode("Stand", model.scene);
  for (const node of model.meshes.filter((mesh) => !mesh.parent)) node.parent = stand;
  for (const mesh of model.meshes) {
    if (!mesh.isAnInstance) mesh.receiveShadows = true;
    if (mesh.hasThinInstances) Object.assign(mesh, { thinInstanceEnablePicking: true });
    else mesh.refreshBoundingInfo({ applySkeleton: true, applyMorph: true });
  }

  const { min, max } = stand.getHierarchyBoundingVectors();
  const scale = size / (Math.max(...max.subtract(min).asArray()) || 1);
  const foot = new Vector3((min.x + max.x) / 2, min.y, (min.z + max.z) / 2);
  // A left-handed scene shows a glTF model's front towards +Z, and the camera starts at -Z.
  stand.rotation.y = Math.PI;
  stand.scaling.setAll(scale);
  stand.position.set(foot.x * scale, 0.002 - foot.y * scale, foot.z * scale).addInPlace(place);
  return {
    dispose() {
      model.dispose();
      stand.dispose();
    },
  };
}
