import { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import type { Scene } from "@babylonjs/core/scene.js";

/** A camera at `position` that orbits a point `height` above the origin and stays above the ground. */
export function createOrbitCamera(scene: Scene, position: Vector3, height: number): ArcRotateCamera {
  const camera = new ArcRotateCamera("camera", 0, 0, 1, new Vector3(0, height, 0), scene);
  camera.setPosition(position);
  camera.fov = 0.6;
  camera.minZ = 0.1;
  camera.maxZ = 500;
  camera.lowerRadiusLimit = 0.3;
  camera.upperRadiusLimit = 3 * camera.radius;
  camera.upperBetaLimit = 1.55;
  camera.wheelDeltaPercentage = 0.01;
  camera.attachControl();
  return camera;
}
