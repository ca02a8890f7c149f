import copyTexture from "../../scene/copyTexture.wgsl";
import fullscreen from "../fullscreen.wgsl";

const FRAGMENT_STAGE = 2;
/** `TEXTURE_BINDING | RENDER_ATTACHMENT`. */
export const DRAWN_TEXTURE_USAGE = 0x14;

/** Draws one texture through a fragment shader whose bindings are the texture, a sampler and, if given, uniforms. */
export class TextureCopier {
  private readonly pipelines = new Map<string, GPURenderPipeline>();

  constructor(
    private readonly gpu: GPUDevice,
    private readonly format: GPUTextureFormat,
    private readonly code: string = copyTexture,
    private readonly uniforms: GPUBuffer | null = null,
  ) {}

  draw(
    pass: GPURenderPassEncoder,
    source: GPUTexture,
    view: GPUTextureViewDescriptor,
    instance = 0,
    isSmooth = true,
  ): void {
    const { gpu, uniforms } = this;
    // A default device cannot filter 32-bit floats.
    const isFilterable = !source.format.includes("32float");
    const filter = isFilterable && isSmooth ? "linear" : "nearest";
    const pipeline = this.pipelineFor(isFilterable, view.dimension!);
    const resources = [
      source.createView(view),
      gpu.createSampler({ magFilter: filter, minFilter: filter, mipmapFilter: filter }),
      ...(uniforms ? [{ buffer: uniforms }] : []),
    ];
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, gpu.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.draw(3, 1, 0, instance);
  }

  private pipelineFor(isFilterable: boolean, viewDimension: GPUTextureViewDimension): GPURenderPipeline {
    const { gpu, format, pipelines } = this;
    const key = `${isFilterable} ${viewDimension}`;
    if (!pipelines.has(key)) {
      const kinds: Partial<GPUBindGroupLayoutEntry>[] = [
        { texture: { sampleType: isFilterable ? "float" : "unfilterable-float", viewDimension } },
        { sampler: { type: isFilterable ? "filtering" : "non-filtering" } },
        ...(this.uniforms ? [{ buffer: {} }] : []),
      ];
      const entries = kinds.map((kind, binding) => ({ binding, visibility: FRAGMENT_STAGE, ...kind }));
      const layout = gpu.createPipelineLayout({ bindGroupLayouts: [gpu.createBindGroupLayout({ entries })] });
      const module = gpu.createShaderModule({ label: "ray tracing copy", code: fullscreen + this.code });
      pipelines.set(
        key,
        gpu.createRenderPipeline({ layout, vertex: { module }, fragment: { module, targets: [{ format }] } }),
      );
    }
    return pipelines.get(key)!;
  }
}

export function beginDrawing(
  encoder: GPUCommandEncoder,
  texture: GPUTexture,
  level: number,
  layer: number,
): GPURenderPassEncoder {
  const view = texture.createView({ dimension: "2d", baseMipLevel: level, mipLevelCount: 1, baseArrayLayer: layer });
  return encoder.beginRenderPass({ colorAttachments: [{ view, loadOp: "load", storeOp: "store" }] });
}

/** Destroys a texture once the frame that may still name it has been submitted. */
export function retireTexture(texture: GPUTexture): void {
  setTimeout(() => texture.destroy());
}
