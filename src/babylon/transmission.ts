import type { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";

interface LoadedScene {
  _transmissionHelper?: { getOpaqueTarget(): RenderTargetTexture | null };
}

/** The glTF loader draws all opaque meshes a second time in each frame, for its glass to refract. This can skip that. */
export class RefractionSkipper {
  private target: RenderTargetTexture | null = null;

  constructor(
    private readonly scene: Scene,
    private readonly isNeeded: () => boolean,
  ) {}

  /** Once a frame: the loader makes its target late, and may replace it. */
  update(): void {
    const target = (this.scene as LoadedScene)._transmissionHelper?.getOpaqueTarget() ?? null;
    if (target === this.target) return;
    this.dispose();
    this.target = target;
    if (target)
      target._shouldRender = () => this.isNeeded() && Object.getPrototypeOf(target)._shouldRender.call(target);
  }

  dispose(): void {
    if (this.target) Reflect.deleteProperty(this.target, "_shouldRender");
  }
}
