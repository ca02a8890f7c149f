import type { VertexBuffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import { Culling } from "./plainLook.js";
import { FOR_ALL_INSTANCES } from "./plainPlaces.js";
import { plainShaderOf, wgslEntryPoints } from "./plainShader.js";

const VERTEX = 1;
const FRAGMENT = 2;
/** The bindings of plainSurface.wgsl, by how often they change: for a view, for a material and for a mesh. */
const GROUPS = [
  ["rtCamera"],
  ["rtLook", "rtAlphaMap", "alphaSampler", "rtNormalMap", "normalSampler", "rtRoughnessMap", "roughnessSampler"],
  ["rtBones"],
];
const LAYOUTS: Omit<GPUBindGroupLayoutEntry, "binding">[][] = [
  [{ visibility: VERTEX | FRAGMENT, buffer: {} }],
  [{ buffer: {} }, ...[0, 1, 2].flatMap(() => [{ texture: {} }, { sampler: {} }])].map((entry) => ({
    ...entry,
    visibility: FRAGMENT,
  })),
  [{ visibility: VERTEX, texture: { sampleType: "unfilterable-float" } }],
];
/** By Babylon's type: the sign, and the bits. */
const COMPONENTS: Record<number, [string, number]> = {
  [Constants.BYTE]: ["s", 8],
  [Constants.UNSIGNED_BYTE]: ["u", 8],
  [Constants.SHORT]: ["s", 16],
  [Constants.UNSIGNED_SHORT]: ["u", 16],
  [Constants.HALF_FLOAT]: ["", 16],
  [Constants.FLOAT]: ["", 32],
};
const CULL_MODES = { [Culling.None]: "none", [Culling.Back]: "back", [Culling.Front]: "front" } as const;
const byDevice = new WeakMap<GPUDevice, PlainPipelines>();

/** One vertex buffer of a draw. */
export interface Slot extends GPUVertexBufferLayout {
  readonly attributes: GPUVertexAttribute[];
}

/** All that a pipeline depends on. */
export interface PipelineDesc {
  readonly features: number;
  /** The attributes' names, by location. */
  readonly names: string[];
  readonly slots: Slot[];
  readonly culling: Culling;
  readonly isClockwise: boolean;
  readonly isReversed: boolean;
  readonly colorFormat: GPUTextureFormat;
  readonly depthFormat: GPUTextureFormat;
}

function formatOf(attribute: VertexBuffer): GPUVertexFormat {
  const [sign, bits] = COMPONENTS[attribute.type];
  const size = bits === 32 ? attribute.getSize() : attribute.getSize() > 2 ? 4 : 2;
  const kind = sign ? sign + (attribute.normalized ? "norm" : "int") : "float";
  return `${kind}${bits}${size > 1 ? `x${size}` : ""}` as GPUVertexFormat;
}

/** Attributes that follow each other in one vertex share a slot, of which there are only eight. */
export function assignSlots(attributes: readonly VertexBuffer[]): [Slot, GPUBuffer, offset: number][] {
  const slots: [Slot, GPUBuffer, number][] = [];
  attributes.forEach((attribute, shaderLocation) => {
    const { effectiveBuffer, effectiveByteStride, effectiveByteOffset } = attribute;
    const buffer: GPUBuffer = effectiveBuffer!.underlyingResource;
    const divisor = attribute.getInstanceDivisor();
    const format = formatOf(attribute);
    const [last, lastBuffer, start] = slots[slots.length - 1] ?? [];
    if (divisor && buffer === lastBuffer) {
      last.attributes.push({ shaderLocation, format, offset: effectiveByteOffset - start });
      return;
    }
    const arrayStride = divisor === FOR_ALL_INSTANCES ? 0 : effectiveByteStride;
    const stepMode = divisor ? "instance" : "vertex";
    const slot = { arrayStride, stepMode, attributes: [{ shaderLocation, format, offset: 0 }] } satisfies Slot;
    slots.push([slot, buffer, effectiveByteOffset]);
  });
  return slots;
}

/** A device's pipelines of plainSurface.wgsl. */
export class PlainPipelines {
  /** For a view, a material and a mesh. */
  readonly layouts: GPUBindGroupLayout[];
  private readonly layout: GPUPipelineLayout;
  private readonly modules = new Map<string, GPUShaderModule>();
  private readonly pipelines = new Map<string, GPURenderPipeline>();

  private constructor(private readonly gpu: GPUDevice) {
    this.layouts = LAYOUTS.map((entries) =>
      gpu.createBindGroupLayout({ entries: entries.map((entry, binding) => ({ ...entry, binding })) }),
    );
    this.layout = gpu.createPipelineLayout({ bindGroupLayouts: this.layouts });
  }

  static of(gpu: GPUDevice): PlainPipelines {
    if (!byDevice.has(gpu)) byDevice.set(gpu, new PlainPipelines(gpu));
    return byDevice.get(gpu)!;
  }

  find(desc: PipelineDesc): GPURenderPipeline {
    const key = JSON.stringify(desc);
    if (!this.pipelines.has(key)) this.pipelines.set(key, this.create(desc));
    return this.pipelines.get(key)!;
  }

  private create(desc: PipelineDesc): GPURenderPipeline {
    const module = this.moduleOf(desc);
    return this.gpu.createRenderPipeline({
      layout: this.layout,
      vertex: { module, buffers: desc.slots },
      fragment: { module, targets: [{ format: desc.colorFormat }] },
      // The picture is upside down, which turns each triangle over.
      primitive: { frontFace: desc.isClockwise ? "ccw" : "cw", cullMode: CULL_MODES[desc.culling] },
      depthStencil: {
        format: desc.depthFormat,
        depthWriteEnabled: true,
        depthCompare: desc.isReversed ? "greater-equal" : "less-equal",
      },
    });
  }

  private moduleOf({ features, names, slots }: PipelineDesc): GPUShaderModule {
    const typeOf = (format: string): string =>
      /^sint/.test(format) ? "vec4i" : /^uint/.test(format) ? "vec4u" : "vec4f";
    const types = slots.flatMap(({ attributes }) => attributes.map(({ format }) => typeOf(format)));
    const key = `${features} ${types}`;
    if (!this.modules.has(key)) {
      const { code, bindings } = plainShaderOf(features);
      const declarations = bindings.map(({ name, declaration }) => {
        const group = GROUPS.findIndex((list) => list.includes(name));
        return `@group(${group}) @binding(${GROUPS[group].indexOf(name)}) ${declaration}`;
      });
      const entryPoints = wgslEntryPoints(
        features,
        names.map((name, i) => [name, types[i]]),
      );
      const source = [...declarations, code, entryPoints].join("\n");
      this.modules.set(key, this.gpu.createShaderModule({ label: "ray tracing surfaces", code: source }));
    }
    return this.modules.get(key)!;
  }
}
