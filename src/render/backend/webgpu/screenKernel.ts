import { frameEncoderOf } from "../../../babylon/webGpuFrame.js";
import { COMPUTE_STAGE } from "../../../device/gpu/webgpu.js";
import type { Kernel, KernelResources } from "../backend.js";
import type { View } from "../../gbuffer/view.js";
import surfaceNormal from "../../gbuffer/surfaceNormal.wgsl";
import receiver from "../../gbuffer/receiver.wgsl";
import surface from "../../gbuffer/surface.wgsl";
import { ViewResources } from "../../gbuffer/viewResources.js";
import type { WebGpuBackend } from "./webGpuBackend.js";

/** `rtView`, `rtLoadSurface` and `rtPattern`. It takes bindings 0 and 1 of group 1. */
export const surfaceCode: string = receiver + surfaceNormal + surface;

const DECLARATION = /@group\(1\) @binding\(\d+\) var(<[^>]+>)? \w+: [^;]+;/g;

function describeBinding(space: string, name: string, type: string): Partial<GPUBindGroupLayoutEntry> {
  if (space.includes("uniform")) return { buffer: {} };
  if (space) return { buffer: { type: space.includes("read_write") ? "storage" : "read-only-storage" } };
  if (type === "sampler") return { sampler: {} };
  const [, isStorage, shape, first] = /texture_(storage_)?(\w+)<(\w+)/.exec(type)!;
  const viewDimension = shape.replace("_", "-") as GPUTextureViewDimension;
  if (isStorage) return { storageTexture: { format: first as GPUTextureFormat, viewDimension } };
  const sampleType = first === "u32" ? "uint" : name === "rtSurfaces" ? "unfilterable-float" : "float";
  return { texture: { sampleType, viewDimension } };
}

interface Program {
  readonly entries: readonly (GPUBindGroupLayoutEntry & { name: string })[];
  readonly layout: GPUBindGroupLayout;
  readonly descriptor: GPUComputePipelineDescriptor;
  /** What group 0 gets if the kernel does not trace. */
  readonly noScene: GPUBindGroup | null;
  pipeline?: GPUComputePipeline;
}

// By code. Scenes on one device share their pipelines, and an effect that is switched back on finds its own.
const programs = new WeakMap<GPUDevice, Map<string, Program>>();

/** A compute shader of an effect. Group 0 is the scene, if it declares that, and group 1 is its own. */
export class ScreenKernel implements Kernel {
  private current: { sceneCode: string; program: Program } | null = null;

  /** @param source Asked again whenever the scene's code changes. */
  constructor(
    private readonly backend: WebGpuBackend,
    private readonly name: string,
    private readonly source: () => string,
  ) {}

  /** Without this, it compiles when it is first used. */
  async prepareAsync(): Promise<void> {
    const { program } = this;
    program.pipeline ??= await this.backend.gpu.createComputePipelineAsync(program.descriptor);
  }

  /** Records a pass in Babylon's frame. `view` provides the bindings of `surfaceCode`. */
  dispatch(view: View | null, resources: KernelResources, groupsX: number, groupsY: number = 1): void {
    const { backend, program } = this;
    const ofView = view && ViewResources.of(backend, view);
    const all: KernelResources = ofView
      ? { rtView: ofView.uniforms, rtSurfaces: ofView.surfaces, ...resources }
      : resources;
    const entries = program.entries.map(({ name, binding }) => {
      const resource = all[name] as GPUBindingResource | ArrayBufferView<ArrayBuffer>;
      return { binding, resource: ArrayBuffer.isView(resource) ? backend.upload(resource) : resource };
    });
    const pass = frameEncoderOf(backend.engine).beginComputePass({ label: program.descriptor.label });
    pass.setPipeline((program.pipeline ??= backend.gpu.createComputePipeline(program.descriptor)));
    pass.setBindGroup(0, program.noScene ?? backend.binding.bindGroup);
    pass.setBindGroup(1, backend.gpu.createBindGroup({ layout: program.layout, entries }));
    pass.dispatchWorkgroups(groupsX, groupsY);
    pass.end();
  }

  private get program(): Program {
    const { gpu, binding } = this.backend;
    if (binding.code !== this.current?.sceneCode) {
      const code = this.source();
      if (!programs.has(gpu)) programs.set(gpu, new Map());
      const known = programs.get(gpu)!;
      if (!known.has(code)) known.set(code, this.describe(code));
      this.current = { sceneCode: binding.code, program: known.get(code)! };
    }
    return this.current.program;
  }

  private describe(code: string): Program {
    const { gpu, binding: scene } = this.backend;
    const label = `ray tracing ${this.name}`;
    const entries = (code.match(DECLARATION) ?? []).map((declaration) => {
      const [, binding, space = "", name, type] = /(\d+)\) var(<[^>]+>)? (\w+): (.+);/.exec(declaration)!;
      return { name, binding: Number(binding), visibility: COMPUTE_STAGE, ...describeBinding(space, name, type) };
    });
    const layout = gpu.createBindGroupLayout({ entries });
    const empty = code.includes("@group(0)") ? null : gpu.createBindGroupLayout({ entries: [] });
    const descriptor = {
      label,
      layout: gpu.createPipelineLayout({ bindGroupLayouts: [empty ?? scene.layout, layout] }),
      compute: { module: gpu.createShaderModule({ label, code }), entryPoint: "main" },
    };
    return { entries, layout, descriptor, noScene: empty && gpu.createBindGroup({ layout: empty, entries: [] }) };
  }
}
