import { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { patches } from "./patches.js";
import { isScreenshot } from "./screenshots.js";

type Check = (target: RenderTargetTexture) => boolean;

const checks = new WeakMap<Scene, Check>();

/** `CreateScreenshotUsingRenderTarget` asks every 16 ms whether its target is ready. This has it wait for `isReady` too. */
export function holdScreenshots(scene: Scene, isReady: Check): () => void {
  checks.set(scene, isReady);
  patches.wrap(
    RenderTargetTexture.prototype,
    "isReadyForRendering",
    (original) =>
      function () {
        const check = isScreenshot(this) ? checks.get(this.getScene()!) : undefined;
        return original.call(this) && (check?.(this) ?? true);
      },
  );
  return () => void (checks.get(scene) === isReady && checks.delete(scene));
}
