import { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import type { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";
import type { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { RenderingManager } from "@babylonjs/core/Rendering/renderingManager.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { withoutPrePass } from "./cameraStep.js";

export interface Pose {
  readonly view: Matrix;
  readonly projection: Matrix;
  readonly eye: Vector3;
  readonly minZ: number;
  readonly maxZ: number;
  readonly layerMask: number;
}

/** A camera that keeps these matrices, and that the scene does not list. */
export function createFixedCamera(scene: Scene, { view, projection, eye, minZ, maxZ, layerMask }: Pose): Camera {
  const wasBlocked = scene._blockEntityCollection;
  scene._blockEntityCollection = true;
  const camera = new Camera("ray tracing still", eye, scene, false);
  scene._blockEntityCollection = wasBlocked;
  camera._getViewMatrix = () => view;
  camera.freezeProjectionMatrix(projection);
  camera.getViewMatrix(true);
  // The view matrix has too few digits for a camera that is far from the origin.
  camera.globalPosition.copyFrom(eye);
  const mode = projection.m[15] === 0 ? Camera.PERSPECTIVE_CAMERA : Camera.ORTHOGRAPHIC_CAMERA;
  return Object.assign(camera, { minZ, maxZ, layerMask, mode });
}

export function renderingManagerOf(target: RenderTargetTexture): RenderingManager {
  return target["_objectRenderer"].renderingManager;
}

/** Runs draws or checks of shaders that are no part of a frame, where no snapshot, pre-pass or depth peeling has a hand. */
export function outsideFrame<T>(scene: Scene, work: () => T): T {
  const engine = scene.getEngine();
  const { snapshotRendering } = engine;
  if (snapshotRendering) engine.snapshotRendering = false;
  const peels = scene._useOrderIndependentTransparency;
  scene._useOrderIndependentTransparency = false;
  try {
    return withoutPrePass(scene, work);
  } finally {
    scene._useOrderIndependentTransparency = peels;
    if (snapshotRendering) engine.snapshotRendering = true;
  }
}
