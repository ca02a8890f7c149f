import type { Camera } from "@babylonjs/core/Cameras/camera.pure.js";
import type { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { ISceneComponent } from "@babylonjs/core/sceneComponent.js";

/** Returns whether it bound another target than the camera's. */
export type CameraStep = (camera: Camera) => boolean;

const LAST_STEP = 1000;
const cameraSteps = new WeakMap<Scene, CameraStep | null>();

/** Sets or clears what runs for each camera, after its render targets and before its colour pass. */
export function setCameraStep(scene: Scene, step: CameraStep | null): void {
  // A stage never lets go of a step, so it gets one that looks up the current one.
  if (!cameraSteps.has(scene)) {
    const run: CameraStep = (camera) => cameraSteps.get(scene)?.(camera) ?? false;
    scene._cameraDrawRenderTargetStage.registerStep(LAST_STEP, { scene } as ISceneComponent, run);
  }
  cameraSteps.set(scene, step);
}

/** Materials write to the pre-pass's attachments whenever it is on, even in a target that has opted out of it. */
export function withoutPrePass<T>(scene: Scene, work: () => T): T {
  const renderer = scene.prePassRenderer as unknown as { _enabled: boolean } | null | undefined;
  if (!renderer?._enabled) return work();
  renderer._enabled = false;
  try {
    return work();
  } finally {
    renderer._enabled = true;
  }
}

/**
 * As `texture.render()`, but with no new render id, for which the scene would check every world matrix again. Instances
 * are listed under that id, so it may not draw any.
 */
export function renderUnderSameId(texture: RenderTargetTexture): void {
  const renderer = texture["_objectRenderer"];
  renderer.prepareRenderList();
  renderer.initRender(texture.getRenderWidth(), texture.getRenderHeight());
  texture["_renderToTarget"](0, false, false);
  renderer.finishRender();
}
