import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";

/** `CreateScreenshotUsingRenderTarget` compiles shaders for such a target, and then lends it to a camera for one frame. */
export function isScreenshot(texture: BaseTexture | null): texture is RenderTargetTexture {
  return texture?.name === "screenShot" && texture.isRenderTarget;
}
