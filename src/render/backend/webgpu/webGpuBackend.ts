import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { Effect } from "@babylonjs/core/Materials/effect.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { gpuTextureOf, submitPending } from "../../../babylon/gpuTextures.js";
import { gpuDeviceOf } from "../../../babylon/internals.js";
import { ForeignResources, frameEncoderOf } from "../../../babylon/webGpuFrame.js";
import { Commands } from "../../../device/gpu/commands.js";
import { getKernel } from "../../../device/gpu/kernels.js";
import { PagedBuffer } from "../../../device/gpu/memory/pagedBuffer.js";
import { BINDING_ALIGNMENT, roundUp, UNIFORM_USAGE } from "../../../device/gpu/webgpu.js";
import { sourceOf, type Shader } from "../../../shader/module.js";
import { resolve, type Backend, type ImageDesc, type Kernel, type Resources } from "../backend.js";
import { BindGroups, withMovingUniforms } from "./bindGroups.js";
import { GpuImage } from "./gpuImage.js";

/** Writes take effect before the frame's passes run, so each pass gets bytes of its own. This holds 4,096 of them. */
const UNIFORM_RING_BYTES = 2 ** 20;

type Uniforms = ArrayBufferView<ArrayBuffer>;

/** The renderer on a WebGPU engine. It records into Babylon's own frame. */
export class WebGpuBackend implements Backend {
  readonly language = "wgsl";
  readonly hasWorkgroups = true;
  readonly engine: WebGPUEngine;
  readonly gpu: GPUDevice;
  readonly sampler: GPUSampler;
  readonly blackCube: GpuImage;
  /** Of images, by their views. */
  readonly textures = new WeakMap<object, GPUTexture>();
  readonly painters = new Map<string, GPURenderPipeline>();
  private readonly commands: Commands;
  private readonly ring: GPUBuffer;
  private ringOffset: number = 0;
  private uploaded = new WeakMap<Uniforms, GPUBufferBinding>();
  /** By name, the buffers that stand in for uniforms in materials. */
  private readonly standIns = new Map<string, GPUBuffer>();
  private foreign: { source: Resources; resources: ForeignResources } | null = null;

  constructor(readonly scene: Scene) {
    this.engine = scene.getEngine() as WebGPUEngine;
    this.gpu = gpuDeviceOf(scene)!;
    this.commands = new Commands(this.gpu);
    this.ring = this.commands.createBuffer("uniforms", UNIFORM_RING_BYTES, UNIFORM_USAGE);
    this.sampler = this.gpu.createSampler({ magFilter: "linear", minFilter: "linear", mipmapFilter: "linear" });
    this.blackCube = new GpuImage(this, "black", { width: 1, height: 1, layers: 6, format: "rgba16float" }, "cube");
  }

  createKernel(name: string, shader: Shader): Kernel {
    const kernel = getKernel(this.gpu, name, () => withMovingUniforms(shader), sourceOf(shader));
    const groups = new BindGroups(kernel, shader);
    const descriptor = { label: `ray tracing ${name}` };
    return {
      prepareAsync: () => kernel.prepareAsync(),
      dispatch: (resources, workgroups) => {
        const bound = this.bind(shader, resources);
        const pass = frameEncoderOf(this.engine).beginComputePass(descriptor);
        pass.setPipeline(kernel.pipeline);
        groups.set(pass, bound);
        pass.dispatchWorkgroups(...([workgroups].flat() as [number, number?]));
        pass.end();
      },
    };
  }

  createImage(name: string, desc: ImageDesc): GpuImage {
    return new GpuImage(this, name, desc);
  }

  createQuads(name: string, maxPages: number = 1): PagedBuffer {
    return new PagedBuffer(this.commands, name, maxPages);
  }

  imageOf(texture: BaseTexture, layer: number = 0): GPUTextureView {
    const part = { dimension: "2d", baseArrayLayer: layer, arrayLayerCount: 1 } as const;
    return gpuTextureOf(texture.getInternalTexture()!)!.createView(part);
  }

  bindToEffect(effect: Effect, source: Resources): void {
    if (source !== this.foreign?.source) {
      const entries = Object.entries(source).map(([name, resource]) => [name, this.wholeOf(name, resource)]);
      this.foreign = { source, resources: new ForeignResources(this.engine, Object.fromEntries(entries)) };
    }
    this.foreign.resources.bind(effect);
  }

  /** What a shader's bind group takes. */
  bind({ bindings }: Shader, resources: Resources, sampler = this.sampler): Record<string, GPUBindingResource> {
    const bound: Record<string, GPUBindingResource> = {};
    for (const binding of bindings) {
      const resource = binding.layout.sampler
        ? sampler
        : (resolve(binding, resources) as GPUBindingResource | Uniforms);
      bound[binding.name] = ArrayBuffer.isView(resource) ? this.upload(resource) : resource;
    }
    return bound;
  }

  dispose(): void {
    submitPending(this.scene);
    for (const buffer of [this.ring, ...this.standIns.values()]) buffer.destroy();
    this.blackCube.dispose();
  }

  private wholeOf(name: string, resource: object): GPUBuffer | GPUTexture {
    if (!ArrayBuffer.isView(resource)) return this.textures.get(resource) ?? (resource as GPUBufferBinding).buffer;
    if (!this.standIns.has(name)) this.standIns.set(name, this.commands.createBuffer(name, resource.byteLength));
    this.commands.write(this.standIns.get(name)!, 0, resource);
    return this.standIns.get(name)!;
  }

  private upload(data: Uniforms): GPUBufferBinding {
    const known = this.uploaded.get(data);
    // An old one may be written over before this frame is submitted.
    if (known && this.ringOffset - known.offset! < UNIFORM_RING_BYTES / 4) return known;
    const size = roundUp(data.byteLength, BINDING_ALIGNMENT);
    if (this.ringOffset + size > UNIFORM_RING_BYTES) [this.ringOffset, this.uploaded] = [0, new WeakMap()];
    const binding = { buffer: this.ring, offset: this.ringOffset, size };
    this.ringOffset += size;
    this.gpu.queue.writeBuffer(this.ring, binding.offset, data);
    this.uploaded.set(data, binding);
    return binding;
  }
}
