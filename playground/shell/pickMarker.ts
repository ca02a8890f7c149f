import type { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateCylinder } from "@babylonjs/core/Meshes/Builders/cylinderBuilder.js";
import { CreateTorus } from "@babylonjs/core/Meshes/Builders/torusBuilder.js";
import { UtilityLayerRenderer } from "@babylonjs/core/Rendering/utilityLayerRenderer.js";
import type { Scene } from "@babylonjs/core/scene.js";

/** Returns a function that shows a pick's point and normal. The marker has a scene of its own, so no ray sees it. */
export function createPickMarker(scene: Scene): (pick: PickingInfo) => void {
  const overlay = new UtilityLayerRenderer(scene, false).utilityLayerScene;
  const ring = CreateTorus("ring", { diameter: 1, thickness: 0.16, tessellation: 32 }, overlay);
  const needle = CreateCylinder("needle", { height: 1.2, diameterTop: 0, diameterBottom: 0.22 }, overlay);
  needle.parent = ring;
  needle.position.y = 0.6;
  const material = new StandardMaterial("marker", overlay);
  material.disableLighting = true;
  material.emissiveColor = new Color3(1, 0.1, 0.45);
  ring.material = needle.material = material;
  const rotation = (ring.rotationQuaternion = new Quaternion());
  ring.setEnabled(false);

  return (pick) => {
    ring.setEnabled(pick.pickedPoint !== null);
    if (!pick.pickedPoint) return;
    ring.position.copyFrom(pick.pickedPoint);
    ring.scaling.setAll(pick.distance * 0.025);
    const normal = pick.getNormal(true) ?? pick.getNormal(true, false) ?? Vector3.UpReadOnly;
    Quaternion.FromUnitVectorsToRef(Vector3.UpReadOnly, normal, rotation);
  };
}
