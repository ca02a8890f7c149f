// Raw WebGPU work inside the frame that Babylon is recording.
import { Constants } from "@babylonjs/core/Engines/constants.js";
import type { WebGPUHardwareTexture } from "@babylonjs/core/Engines/WebGPU/webgpuHardwareTexture.js";
import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import { WebGPUDataBuffer } from "@babylonjs/core/Meshes/WebGPU/webgpuDataBuffer.js";

/** Where a compute pass goes to run after what Babylon has drawn so far. Fetch it for each pass. */
export function frameEncoderOf(engine: WebGPUEngine): GPUCommandEncoder {
  engine._endCurrentRenderPass();
  return engine._renderEncoder;
}

/** The pass of the target that is bound. Babylon sets all of a draw's state each time, so bundles may run in it. */
export function renderPassOf(engine: WebGPUEngine): GPURenderPassEncoder {
  const pass = engine._getCurrentRenderPass();
  engine._flushRenderPassCommands();
  return pass;
}

/** Waits for the frame to be submitted, since passes that were recorded may use the resource. */
export function destroyAfterFrame(engine: WebGPUEngine, resource: GPUBuffer | GPUTexture): void {
  if ("size" in resource) engine._bufferManager.releaseBuffer(resource);
  else engine._textureHelper.releaseTexture(resource);
}

/** Frees what waits for the end of a frame, which may never come. Call it between frames, with all work submitted. */
export function destroyReleased(engine: WebGPUEngine): void {
  engine._textureHelper.destroyDeferredTextures();
  engine._bufferManager.destroyDeferredBuffers();
}

/** What Babylon would bind to sample a texture that is ready. */
export function samplingOf(engine: WebGPUEngine, texture: BaseTexture): [GPUTextureView, GPUSampler] {
  const internal = texture.getInternalTexture()!;
  internal._cachedWrapU = texture.wrapU;
  internal._cachedWrapV = texture.wrapV;
  engine._setAnisotropicLevel(0, internal, texture.anisotropicFilteringLevel);
  return [(internal._hardwareTexture as WebGPUHardwareTexture).view!, engine._cacheSampler.getSampler(internal)];
}

/** Binds buffers and textures that Babylon did not make to the draw that is being prepared. */
export class ForeignResources {
  private readonly buffers: [string, WebGPUDataBuffer][] = [];
  private readonly textures: [string, InternalTexture][] = [];

  /** Textures must be arrays. Each gets a trilinear sampler, named as Babylon names it. */
  constructor(
    private readonly engine: WebGPUEngine,
    resources: Record<string, GPUBuffer | GPUTexture>,
  ) {
    for (const [name, resource] of Object.entries(resources)) {
      if ("size" in resource) {
        this.buffers.push([name, new WebGPUDataBuffer(resource, resource.size)]);
        continue;
      }
      const texture = engine.wrapWebGPUTexture(resource);
      (texture._hardwareTexture as WebGPUHardwareTexture).createView({ dimension: "2d-array" });
      texture.useMipMaps = true;
      texture.samplingMode = Constants.TEXTURE_TRILINEAR_SAMPLINGMODE;
      this.textures.push([name, texture]);
    }
  }

  bind(effect: Effect): void {
    for (const [name, buffer] of this.buffers) this.engine.bindUniformBufferBase(buffer, 0, name);
    for (const [name, texture] of this.textures) effect._bindTexture(name, texture);
  }
}
