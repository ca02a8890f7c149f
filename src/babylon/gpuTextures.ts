import type { RenderTargetWrapper } from "@babylonjs/core/Engines/renderTargetWrapper.js";
import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { patches } from "./patches.js";

const uploads = new WeakMap<object, number>();
const draws = new WeakMap<object, number>();
const UPLOADERS = ["updateDynamicTexture", "updateRawTexture", "updateVideoTexture", "updateRawCubeTexture"];

/** Starts to count the engine's uploads and draws to textures, of which Babylon gives no notice. */
export function listenToTextures(scene: Scene): void {
  const engine = scene.getEngine();
  for (const name of UPLOADERS.filter((one) => one in engine)) {
    patches.wrap<object, [InternalTexture | null, ...unknown[]]>(
      engine,
      name,
      (original) =>
        function (texture, ...rest) {
          if (texture) uploads.set(texture, uploadCountOf(texture) + 1);
          return original.call(this, texture, ...rest);
        },
    );
  }
  patches.wrap<object, [RenderTargetWrapper, ...unknown[]]>(
    engine,
    "bindFramebuffer",
    (original) =>
      function (target, ...rest) {
        for (const texture of target.textures ?? []) if (texture) draws.set(texture, drawCountOf(texture) + 1);
        return original.call(this, target, ...rest);
      },
  );
}

export function drawCountOf(texture: InternalTexture): number {
  return draws.get(texture) ?? 0;
}

/** Counts changes of the texels, but not those of a render target that keeps drawing, most likely the same. */
export function editCountOf(texture: BaseTexture, internal: InternalTexture): number {
  const { refreshRate } = texture as { refreshRate?: number };
  return uploadCountOf(internal) + (refreshRate === 0 ? drawCountOf(internal) : 0);
}

export function uploadCountOf(texture: InternalTexture): number {
  return uploads.get(texture) ?? 0;
}

/** Null until the texture can be sampled. */
export function readyInternalOf(texture: BaseTexture | null | undefined): InternalTexture | null {
  return texture?.isReady() ? texture.getInternalTexture() : null;
}

/** Whether it has an sRGB format. */
export function isDecodedByGpu(texture: InternalTexture): boolean {
  return texture._useSRGBBuffer;
}

export function gpuTextureOf(texture: InternalTexture): GPUTexture | null {
  return (texture._hardwareTexture?.underlyingResource as GPUTexture | null) ?? null;
}

/** Submits what Babylon has recorded, such as a texture's mipmaps, so that commands submitted next come after it. */
export function submitPending(scene: Scene): void {
  (scene.getEngine() as WebGPUEngine).flushFramebuffer();
}
