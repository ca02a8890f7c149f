import { InternalTexture } from "@babylonjs/core/Materials/Textures/internalTexture.js";
import { gpuTextureOf, submitPending } from "../../../babylon/gpuTextures.js";
import { destroyAfterFrame, frameEncoderOf } from "../../../babylon/webGpuFrame.js";
import { layoutEntries, link, sourceOf, type Shader, type ShaderModule } from "../../../shader/module.js";
import type { Image, ImageDesc, Resources, Stroke } from "../backend.js";
import resample from "./resample.wgsl";
import paint from "./paint.wgsl";
import type { WebGpuBackend } from "./webGpuBackend.js";

const FRAGMENT_STAGE = 2;
/** `TEXTURE_BINDING | RENDER_ATTACHMENT`. */
const USAGE = 0x14;
const STORAGE_BINDING = 0x08;
const SRGB_FORMAT = "rgba8unorm-srgb";
/** More would write over their own uniforms before they are submitted. */
const MAX_STROKES = 1024;

/** An image on WebGPU. */
export class GpuImage implements Image {
  readonly texture: GPUTexture;
  readonly view: GPUTextureView;
  readonly srgbView: GPUTextureView;

  constructor(
    private readonly backend: WebGpuBackend,
    name: string,
    readonly desc: ImageDesc,
    dimension: GPUTextureViewDimension = desc.layers ? "2d-array" : "2d",
  ) {
    const { width, height, format, layers, levels, hasSrgbView } = desc;
    this.texture = backend.gpu.createTexture({
      label: `ray tracing ${name}`,
      size: [width, height, layers ?? 1],
      mipLevelCount: levels,
      format,
      viewFormats: hasSrgbView ? [SRGB_FORMAT] : [],
      usage: hasSrgbView ? USAGE : USAGE | STORAGE_BINDING,
    });
    this.view = this.texture.createView({ dimension });
    this.srgbView = hasSrgbView ? this.texture.createView({ dimension, format: SRGB_FORMAT }) : this.view;
    backend.textures.set(this.view, this.texture);
  }

  paint(module: ShaderModule, strokes: readonly Stroke[], uniforms: Resources = {}, level: number = 0): void {
    const shader = link(paint, module);
    for (let first = 0; first < strokes.length; first += MAX_STROKES) {
      if (first > 0) submitPending(this.backend.scene);
      this.paintLayers(shader, strokes.slice(first, first + MAX_STROKES), uniforms, level);
    }
  }

  generateMipmaps(): void {
    for (let level = 1; level < this.texture.mipLevelCount; level++) {
      const source = this.texture.createView({ baseMipLevel: level - 1, mipLevelCount: 1 });
      this.paint(resample, [{ source, x: 0, y: 0, size: this.desc.width >> level }], {}, level);
    }
  }

  dispose(): void {
    destroyAfterFrame(this.backend.engine, this.texture);
  }

  private paintLayers(shader: Shader, strokes: readonly Stroke[], uniforms: Resources, level: number): void {
    for (const baseArrayLayer of new Set(strokes.map(({ layer }) => layer))) {
      const view = this.texture.createView({ dimension: "2d", baseMipLevel: level, mipLevelCount: 1, baseArrayLayer });
      const colorAttachments = [{ view, loadOp: "load", storeOp: "store" } as const];
      const pass = frameEncoderOf(this.backend.engine).beginRenderPass({ colorAttachments });
      for (const stroke of strokes) if (stroke.layer === baseArrayLayer) this.draw(pass, shader, stroke, uniforms);
      pass.end();
    }
  }

  private draw(pass: GPURenderPassEncoder, shader: Shader, stroke: Stroke, uniforms: Resources): void {
    const { backend } = this;
    const { x, y, size, height = size, variant } = stroke;
    let source = stroke.source ?? backend.blackCube.view;
    let isFilterable = true;
    let sampler = backend.sampler;
    if (source instanceof InternalTexture) {
      const texture = gpuTextureOf(source);
      if (!texture || /int$|^depth/.test(texture.format)) return;
      // A default device cannot filter 32-bit floats.
      isFilterable = !texture.format.includes("32float");
      if (!isFilterable) sampler = backend.gpu.createSampler();
      source = texture.createView({ dimension: source.isCube ? "cube" : "2d" });
    }
    const pipeline = this.pipelineFor(shader, isFilterable);
    const resources = backend.bind(shader, { ...uniforms, ...stroke.uniforms, source }, sampler);
    const entries = shader.bindings.map(({ name }, binding) => ({ binding, resource: resources[name] }));
    pass.setViewport(x, y, size, height, 0, 1);
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, backend.gpu.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.draw(3, 1, 0, variant);
  }

  private pipelineFor(shader: Shader, isFilterable: boolean): GPURenderPipeline {
    const { format } = this.desc;
    const { gpu, painters } = this.backend;
    const key = `${format} ${isFilterable} ${shader.code}`;
    if (!painters.has(key)) {
      const entries = layoutEntries(shader, FRAGMENT_STAGE);
      for (const entry of isFilterable ? [] : entries) {
        entry.texture &&= { ...entry.texture, sampleType: "unfilterable-float" };
        entry.sampler &&= { type: "non-filtering" };
      }
      const layout = gpu.createPipelineLayout({ bindGroupLayouts: [gpu.createBindGroupLayout({ entries })] });
      const module = gpu.createShaderModule({ label: "ray tracing paint", code: sourceOf(shader, 0) });
      const fragment = { module, targets: [{ format }] };
      painters.set(key, gpu.createRenderPipeline({ layout, vertex: { module }, fragment }));
    }
    return painters.get(key)!;
  }
}
