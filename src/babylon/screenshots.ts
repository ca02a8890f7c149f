import type { FrameGraph } from "@babylonjs/core/FrameGraph/frameGraph.js";
import { backbufferColorTextureHandle } from "@babylonjs/core/FrameGraph/frameGraphTypes.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";

/** `CreateScreenshotUsingRenderTarget` compiles shaders for such a target, and then lends it to a camera for one frame. */
export function isScreenshot(texture: BaseTexture | null): texture is RenderTargetTexture {
  return texture?.name === "screenShot" && texture.isRenderTarget;
}

/** `CreateScreenshotForFrameGraphAsync` builds the graph with a back buffer of its own, waits until it is ready, and runs it. */
export function isGraphScreenshot({ textureManager }: FrameGraph): boolean {
  if (!textureManager.backBufferTextureOverriden) return false;
  const { labels } = textureManager._textures.get(backbufferColorTextureHandle)!.creationOptions.options;
  return labels?.[0] === "screenshot color";
}
