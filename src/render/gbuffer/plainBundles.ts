import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { RenderTargetTexture } from "@babylonjs/core/Materials/Textures/renderTargetTexture.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { gpuTextureOf } from "../../babylon/gpuTextures.js";
import { gpuDeviceOf } from "../../babylon/internals.js";
import { destroyAfterFrame, frameEncoderOf, renderPassOf, samplingOf } from "../../babylon/webGpuFrame.js";
import { roundUp, UNIFORM_USAGE } from "../../device/gpu/webgpu.js";
import { recordOf } from "../../shader/records.js";
import type { Batch, Painter, Recording } from "./plainBatch.js";
import { Bundle, BundleMerger } from "./plainGroups.js";
import type { Look } from "./plainLook.js";
import { assignSlots, PlainPipelines } from "./plainPipelines.js";
import plainSurface from "./plainSurface.wgsl";

const LABEL = "ray tracing surfaces";

function attachmentsOf(target: RenderTargetTexture): GPUTexture[] {
  return [target.getInternalTexture()!, target.depthStencilTexture!].map((texture) => gpuTextureOf(texture)!);
}

/** Draws on WebGPU. Each batch is a render bundle, so neither culling nor sorting has others recorded again. */
export class BundlePainter implements Painter {
  private readonly engine: WebGPUEngine;
  private readonly gpu: GPUDevice;
  private readonly pipelines: PlainPipelines;
  private readonly camera: GPUBuffer;
  private readonly viewGroup: GPUBindGroup;
  private readonly noBones: GPUBindGroup;
  private readonly noMap: [GPUTextureView, GPUSampler];
  private readonly views = new WeakMap<GPUTexture, GPUTextureView>();
  private readonly merger = new BundleMerger();
  private readonly looks = new Map<Look, { buffer: GPUBuffer; group: GPUBindGroup; version: number }>();

  constructor(scene: Scene) {
    const engine = (this.engine = scene.getEngine() as WebGPUEngine);
    const gpu = (this.gpu = gpuDeviceOf(scene)!);
    this.pipelines = PlainPipelines.of(gpu);
    this.camera = this.createUniforms(4 * recordOf(plainSurface, "Camera").words);
    this.noMap = [gpuTextureOf(engine.emptyTexture)!.createView(), gpu.createSampler()];
    this.viewGroup = this.createGroup(0, [{ buffer: this.camera }]);
    this.noBones = this.createGroup(2, [this.noMap[0]]);
  }

  prepare(): boolean {
    return true;
  }

  record(batch: Batch, target: RenderTargetTexture): Recording {
    const { source, instanceCount } = batch;
    const { indices, bones } = source;
    const [colorFormat, depthFormat] = attachmentsOf(target).map(({ format }) => format);
    const boneGroup = bones && this.createGroup(2, [samplingOf(this.engine, bones)[0]]);
    const draws = source.parts.map((part) => {
      const attributes = batch.attributesOf(part);
      const slots = assignSlots(attributes.map(([, attribute]) => attribute));
      const pipeline = this.pipelines.find({
        features: part.features,
        names: attributes.map(([name]) => name),
        slots: slots.map(([slot]) => slot),
        culling: part.look.culling,
        isClockwise: batch.isClockwise(part),
        isReversed: this.engine.useReverseDepthBuffer,
        colorFormat,
        depthFormat,
      });
      return { pipeline, slots, part, lookGroup: this.looks.get(part.look)!.group };
    });
    const encode = (encoder: GPURenderBundleEncoder): void => {
      if (boneGroup) encoder.setBindGroup(2, boneGroup);
      if (indices) encoder.setIndexBuffer(indices.underlyingResource, indices.is32Bits ? "uint32" : "uint16");
      for (const { pipeline, slots, part, lookGroup } of draws) {
        encoder.setPipeline(pipeline);
        encoder.setBindGroup(1, lookGroup);
        slots.forEach(([, buffer, offset], slot) => encoder.setVertexBuffer(slot, buffer, offset));
        if (indices) encoder.drawIndexed(part.count, instanceCount, part.start);
        else encoder.draw(part.count, instanceCount, part.start);
      }
    };
    const encoder = this.startBundle(target);
    encode(encoder);
    return new Bundle(encoder.finish(), encode);
  }

  updateLook(look: Look): void {
    const { uniforms, version, desc } = look;
    if (!look.isPlain) return this.dropLook(look);
    const known = this.looks.get(look);
    const buffer = known?.buffer ?? this.createUniforms(uniforms.byteLength);
    this.gpu.queue.writeBuffer(buffer, 0, uniforms);
    if (version === known?.version) return;
    const maps = desc.maps.flatMap((texture) => (texture ? samplingOf(this.engine, texture) : this.noMap));
    this.looks.set(look, { buffer, version, group: this.createGroup(1, [{ buffer }, ...maps]) });
  }

  dropLook(look: Look): void {
    const known = this.looks.get(look);
    if (known) destroyAfterFrame(this.engine, known.buffer);
    this.looks.delete(look);
  }

  draw(
    batches: readonly Batch[],
    camera: Uint32Array<ArrayBuffer>,
    target: RenderTargetTexture,
    isAlone: boolean,
  ): void {
    this.gpu.queue.writeBuffer(this.camera, 0, camera);
    const pass = isAlone ? this.beginPass(target) : renderPassOf(this.engine);
    const bundles = batches.map(({ recording }) => recording as Bundle);
    pass.executeBundles(this.merger.merge(bundles, () => this.startBundle(target)));
    if (isAlone) pass.end();
  }

  dispose(): void {
    destroyAfterFrame(this.engine, this.camera);
  }

  private startBundle(target: RenderTargetTexture): GPURenderBundleEncoder {
    const [color, depth] = attachmentsOf(target);
    const encoder = this.gpu.createRenderBundleEncoder({
      colorFormats: [color.format],
      depthStencilFormat: depth.format,
    });
    encoder.setBindGroup(0, this.viewGroup);
    encoder.setBindGroup(2, this.noBones);
    return encoder;
  }

  /** Unlike Babylon's, it does not write the depth back to memory. */
  private beginPass(target: RenderTargetTexture): GPURenderPassEncoder {
    const [color, depth] = attachmentsOf(target);
    return frameEncoderOf(this.engine).beginRenderPass({
      label: LABEL,
      colorAttachments: [{ view: this.viewOf(color), loadOp: "clear", storeOp: "store" }],
      depthStencilAttachment: {
        view: this.viewOf(depth),
        depthClearValue: +!this.engine.useReverseDepthBuffer,
        depthLoadOp: "clear",
        depthStoreOp: "discard",
        ...(depth.format.includes("stencil") && { stencilLoadOp: "clear", stencilStoreOp: "discard" }),
      },
    });
  }

  private viewOf(texture: GPUTexture): GPUTextureView {
    if (!this.views.has(texture)) this.views.set(texture, texture.createView());
    return this.views.get(texture)!;
  }

  private createUniforms(size: number): GPUBuffer {
    return this.gpu.createBuffer({ label: LABEL, size: roundUp(size, 16), usage: UNIFORM_USAGE });
  }

  private createGroup(index: number, resources: GPUBindingResource[]): GPUBindGroup {
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    return this.gpu.createBindGroup({ layout: this.pipelines.layouts[index], entries });
  }
}
