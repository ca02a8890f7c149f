import { link, sourceOf } from "../../shader/module.js";
import { MATRIX_FLOATS } from "./drawGroup.js";
import plainSurface from "./plainSurface.wgsl";

/** `VERTEX | FRAGMENT`. */
const BOTH_STAGES = 3;
const COLOR_FORMAT = "rgba32float";

/** How a mesh's triangles are drawn. */
export enum DrawState {
  CullsBack = 1,
  CullsFront = 2,
  Clockwise = 4,
  TwoSided = 8,
  ReverseDepth = 16,
}

function vectorsOf(arrayStride: number, firstLocation: number, count: number = 1): GPUVertexBufferLayout {
  const attribute = (_: unknown, i: number): GPUVertexAttribute => ({
    shaderLocation: firstLocation + i,
    offset: 12 * i,
    format: "float32x3",
  });
  return { arrayStride, attributes: Array.from({ length: count }, attribute) };
}

/** The pipelines of plainSurface.wgsl, for one camera's uniforms and target. */
export class PlainPipelines {
  private readonly module: GPUShaderModule;
  private readonly layout: GPUPipelineLayout;
  private readonly bindGroup: GPUBindGroup;
  private readonly byKey = new Map<number, GPURenderPipeline>();

  constructor(
    private readonly gpu: GPUDevice,
    camera: GPUBuffer,
    private readonly depthFormat: GPUTextureFormat,
  ) {
    const layout = gpu.createBindGroupLayout({ entries: [{ binding: 0, visibility: BOTH_STAGES, buffer: {} }] });
    this.module = gpu.createShaderModule({ label: "ray tracing surfaces", code: sourceOf(link(plainSurface), 0) });
    this.layout = gpu.createPipelineLayout({ bindGroupLayouts: [layout] });
    this.bindGroup = gpu.createBindGroup({ layout, entries: [{ binding: 0, resource: { buffer: camera } }] });
  }

  /** `state` is of `DrawState`. Strides are in bytes, and at most WebGPU's 2,048. */
  find(state: number, positionStride: number, normalStride: number): GPURenderPipeline {
    const key = state + 32 * (positionStride + 4096 * normalStride);
    let pipeline = this.byKey.get(key);
    if (!pipeline) this.byKey.set(key, (pipeline = this.create(state, positionStride, normalStride)));
    return pipeline;
  }

  readonly startBundle = (): GPURenderBundleEncoder => {
    const encoder = this.gpu.createRenderBundleEncoder({
      colorFormats: [COLOR_FORMAT],
      depthStencilFormat: this.depthFormat,
    });
    encoder.setBindGroup(0, this.bindGroup);
    return encoder;
  };

  private create(state: number, positionStride: number, normalStride: number): GPURenderPipeline {
    const { module, layout } = this;
    const matrix: GPUVertexBufferLayout = { ...vectorsOf(4 * MATRIX_FLOATS, 2, 4), stepMode: "instance" };
    return this.gpu.createRenderPipeline({
      layout,
      vertex: { module, buffers: [vectorsOf(positionStride, 0), vectorsOf(normalStride, 1), matrix] },
      fragment: {
        module,
        entryPoint: state & DrawState.TwoSided ? "twoSided" : "oneSided",
        targets: [{ format: COLOR_FORMAT }],
      },
      primitive: {
        // The picture is upside down, which turns each triangle over.
        frontFace: state & DrawState.Clockwise ? "ccw" : "cw",
        cullMode: state & DrawState.CullsBack ? "back" : state & DrawState.CullsFront ? "front" : "none",
      },
      depthStencil: {
        format: this.depthFormat,
        depthWriteEnabled: true,
        depthCompare: state & DrawState.ReverseDepth ? "greater-equal" : "less-equal",
      },
    });
  }
}
